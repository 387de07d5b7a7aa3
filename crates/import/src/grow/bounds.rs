//! Bounds for further partitions, in the pattern of the present ones.

use pgcliff_catalog::{Bound, Catalog, Datum, Oid, Strategy};
use pgcliff_value::{Arithmetic, Clock, Interval, Type, Unit, Value};

pub(crate) const SECONDS_IN_A_DAY: f64 = 86_400.0;
/// The width of a range of numbers where no partition shows one.
const DEFAULT_WIDTH: i128 = 1000 * Datum::ONE;

pub(super) type Bounds = Box<dyn Iterator<Item = Bound>>;

fn key_type(catalog: &Catalog, parent: Oid) -> Option<Type> {
    let [part] = &catalog.table(parent)?.partition_key.as_ref()?.parts[..] else { return None };
    Some(Type::from_name(&catalog.column(parent, part.column()?)?.base_type?.name))
}

fn bounds_of(catalog: &Catalog, parent: Oid) -> impl Iterator<Item = &Bound> {
    catalog.children(parent).filter_map(|child| catalog.table(child)?.bound.as_ref())
}

/// The first column's ends of each range, from the lowest up.
fn ranges(catalog: &Catalog, parent: Oid) -> Vec<(&Datum, &Datum)> {
    let ranges = bounds_of(catalog, parent).filter_map(|bound| match bound {
        Bound::Range { from, to } => from.first().zip(to.first()),
        _ => None,
    });
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort();
    ranges
}

/// The partitions of a table that is cut by time.
pub(super) struct Calendar {
    key: Type,
    clock: Clock,
    /// Of the newest partition.
    length: Value,
    pub days: f64,
    /// None where a partition reaches to that end of time.
    first: Option<Value>,
    last: Option<Value>,
}

impl Calendar {
    /// With no partition to go by they are daily, and end with today's.
    pub fn of(catalog: &Catalog, parent: Oid, clock: &Clock) -> Option<Calendar> {
        let key = key_type(catalog, parent).filter(Type::is_datetime)?;
        let time = |datum: &Datum| {
            let Datum::Text(text) = datum else { return None };
            let time = Value::parse(text, &key, clock).ok()?;
            time.extract("epoch", clock).is_ok().then_some(time)
        };
        let ranges = ranges(catalog, parent);
        let day = Value::Interval(Interval::new(0, 1, 0));
        let newest = ranges.iter().rev().find_map(|(from, to)| time(from).zip(time(to)));
        let (length, days) =
            newest.and_then(|(from, to)| length_between(&from, &to, clock)).unwrap_or((day.clone(), 1.0));
        let tomorrow =
            clock.now().truncate(Unit::Day, clock).ok()?.apply(Arithmetic::Add, &day, clock).ok()?;
        let first = ranges.first().map_or(tomorrow.cast(&key, clock).ok(), |(from, _)| time(from));
        let last = ranges.last().and_then(|(_, to)| time(to));
        Some(Calendar { key, clock: clock.clone(), length, days, first, last })
    }

    /// From now until its oldest partition starts, and until its newest ends. None for an end that is open.
    pub fn days_to_its_ends(&self) -> [Option<f64>; 2] {
        let now = seconds(&self.clock.now(), &self.clock);
        [&self.first, &self.last]
            .map(|end| Some((seconds(end.as_ref()?, &self.clock)? - now?) / SECONDS_IN_A_DAY))
    }

    /// Into the past where there is room, so that queries about the present meet what they do today.
    fn further(self) -> Bounds {
        let Calendar { key, clock, length, first, last, .. } = self;
        let direction = if first.is_some() { Arithmetic::Subtract } else { Arithmetic::Add };
        let mut edge = first.or(last);
        Box::new(std::iter::from_fn(move || {
            let near = edge.take()?;
            let far = near.apply(direction, &length, &clock).ok()?.cast(&key, &clock).ok()?;
            let datum = |time: &Value| vec![Datum::Text(time.to_text(&clock).into())];
            let bound = Bound::Range { from: datum((&near).min(&far)), to: datum((&near).max(&far)) };
            edge = Some(far);
            Some(bound)
        }))
    }
}

/// Since 1970.
pub(crate) fn seconds(time: &Value, clock: &Clock) -> Option<f64> {
    time.extract("epoch", clock).ok()?.to_text(clock).parse().ok()
}

/// In months or days where that is exact, since those keep in step with the calendar. Also in days.
fn length_between(from: &Value, to: &Value, clock: &Clock) -> Option<(Value, f64)> {
    let seconds = |time: &Value| seconds(time, clock);
    let span = seconds(to)? - seconds(from)?;
    let days = span / SECONDS_IN_A_DAY;
    let lengths =
        [Interval::new((days / 30.4).round() as i32, 0, 0), Interval::new(0, days.round() as i32, 0)];
    let is_exact = |length: &Value| {
        from.apply(Arithmetic::Add, length, clock).ok().and_then(|end| seconds(&end)) == seconds(to)
    };
    let length = lengths.map(Value::Interval).into_iter().find(is_exact);
    (span > 0.0).then(|| (length.unwrap_or(Value::Interval(Interval::new(0, 0, (span * 1e6) as i64))), days))
}

/// Upwards where there is room, as a sequence goes.
fn numbers(ranges: &[(&Datum, &Datum)]) -> Option<Bounds> {
    let number = |datum: &Datum| if let Datum::Number(number) = datum { Some(*number) } else { None };
    let width = ranges
        .iter()
        .rev()
        .find_map(|(from, to)| number(to)?.checked_sub(number(from)?))
        .unwrap_or(DEFAULT_WIDTH);
    let (start, step) = match ranges.last().map_or(Some(0), |(_, to)| number(to)) {
        Some(last) => (last, width),
        None => (number(ranges.first()?.0)?.checked_sub(width)?, -width),
    };
    let range = move |from: i128| {
        Some(Bound::Range {
            from: vec![Datum::Number(from)],
            to: vec![Datum::Number(from.checked_add(width)?)],
        })
    };
    Some(Box::new(std::iter::successors(Some(start), move |from| from.checked_add(step)).map_while(range)))
}

/// Bounds that overlap none of `parent`'s, without end. Where we cannot make up values they are unknown ones.
pub(super) fn further(catalog: &Catalog, parent: Oid, clock: &Clock) -> Bounds {
    let Some(key) = catalog.table(parent).and_then(|table| table.partition_key.clone()) else {
        return Box::new(std::iter::empty());
    };
    let kind = key_type(catalog, parent);
    let unknown = |number: u64| Datum::Unknown(format!("further value {number:09}").into());
    let is_number = kind.as_ref().is_some_and(Type::is_number);
    if key.strategy == Strategy::List {
        let values = bounds_of(catalog, parent)
            .flat_map(|bound| if let Bound::List(values) = bound { &values[..] } else { &[] });
        let largest = values
            .filter_map(|value| if let Datum::Number(number) = value { Some(*number) } else { None })
            .max();
        let value = move |number: u64| match &kind {
            _ if is_number => Datum::Number(largest.unwrap_or(0) + i128::from(number) * Datum::ONE),
            Some(kind) if kind.is_string() => Datum::Text(format!("further {number}").into()),
            _ => unknown(number),
        };
        return Box::new((1..).map(move |number| Bound::List(vec![value(number)])));
    }
    let known = match Calendar::of(catalog, parent, clock) {
        Some(calendar) => Some(calendar.further()),
        None => numbers(&ranges(catalog, parent)).filter(|_| is_number),
    };
    let ends = move |number| vec![unknown(number); key.parts.len()];
    Box::new(
        known
            .into_iter()
            .flatten()
            .chain((1..).map(move |number| Bound::Range { from: ends(number), to: ends(number + 1) })),
    )
}
