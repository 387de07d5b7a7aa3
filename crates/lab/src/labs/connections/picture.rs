//! One backend's memory filling, statement by statement, above the machine that a pool of such backends fills.

use super::price::{Holding, Pool};
use super::simulate::Life;
use super::words::{PARTS, machine, parts};
use crate::format::{bytes, counted};
use crate::model::picture::{Frame, Part, Picture, Strip};

/// So many tables get a step of their own, and so many generic plans.
const SHOWN_ONE_BY_ONE: u64 = 3;

/// The connection after each step, with what that step was.
fn steps(life: &Life) -> Vec<(Life, String)> {
    let start = Life { tables_read: 0, prepared: 0, ..life.clone() };
    let mut steps = vec![(start.clone(), "A new connection knows nothing of the schema.".to_owned())];
    if life.shape.tables > 0 && life.leaves > 1 {
        let caption =
            "A lookup by the key opens one leaf of t0. To prune, it has read the bound of every partition.";
        steps.push((Life { tables_read: 1, leaves: 1, ..start.clone() }, caption.to_owned()));
    }
    for table in 0..life.tables_read.min(SHOWN_ONE_BY_ONE) {
        let what = if table < life.shape.tables {
            counted(life.leaves as f64, "partition")
        } else {
            "the whole".to_owned()
        };
        let caption = format!("A query reads {what} of t{table}, and opens every index there, used or not.");
        steps.push((Life { tables_read: table + 1, ..start.clone() }, caption));
    }
    if life.tables_read > SHOWN_ONE_BY_ONE {
        let others = counted((life.tables_read - SHOWN_ONE_BY_ONE) as f64, "more table");
        steps.push((
            Life { prepared: 0, ..life.clone() },
            format!("The same is asked of {others}. Nothing is evicted."),
        ));
    }
    if life.prepared > 0 {
        let caption = format!(
            "It prepares {}. The first five runs are planned afresh.",
            counted(life.prepared as f64, "statement")
        );
        steps.push((Life { has_generic_plans: false, ..life.clone() }, caption));
    }
    for number in (1..=life.prepared.min(SHOWN_ONE_BY_ONE)).filter(|_| life.has_generic_plans) {
        let caption = format!(
            "Statement {number} runs a sixth time. Its generic plan has a scan for every partition, and is kept."
        );
        steps.push((Life { prepared: number, ..life.clone() }, caption));
    }
    if life.has_generic_plans && life.prepared > SHOWN_ONE_BY_ONE {
        steps.push((life.clone(), "So do all the others.".to_owned()));
    }
    steps
}

fn strip(label: String, each: &Holding, copies: f64, length: f64) -> Strip {
    let (mut strip, mut from) = (Strip::new(label, bytes(copies * each.peak())), 0.0);
    for ((tone, _), part) in PARTS.iter().zip(parts(each)) {
        strip.add(from, from + copies * part, length, *tone);
        from += copies * part;
    }
    strip
}

pub fn filling(life: &Life, pool: &Pool) -> Picture {
    let held: Vec<(Holding, String)> =
        steps(life).into_iter().map(|(life, caption)| (life.holding(), caption)).collect();
    let most = held.iter().map(|(each, _)| each.peak()).fold(0.0, f64::max);
    let (copies, memory) = (pool.connections as f64, pool.memory as f64);
    let length = memory.max(copies * most);
    let frame = |(each, caption): &(Holding, String)| {
        let mut all = strip(format!("A pool of {}", counted(copies, "connection")), each, copies, length);
        all.limit = Some(((memory / length) as f32, machine(pool)));
        Frame {
            caption: format!("{caption} It now keeps {}.", bytes(each.kept())),
            parts: vec![Part::Strip(strip("One backend".to_owned(), each, 1.0, most)), Part::Strip(all)],
        }
    };
    Picture::new("One backend, statement by statement", &PARTS, held.iter().map(frame).collect())
}
