//! What each of the console's statements blocks and costs.

use pgcliff_import::{BadFile, Effect};
use pgcliff_lab::format::whole;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::schema::Traced;
use yew::prelude::*;

use super::migration::impact;
use crate::parts::panel::table;
use crate::parts::text::{failure, outcome, pointing_at};
use crate::sheet::{Pen, Sheet};

pub struct Statement {
    pub stock: Effect,
    pub fixed: Traced,
}

/// What one press of Run gave.
pub struct Run {
    pub text: String,
    pub statements: Result<Vec<Statement>, BadFile>,
}

/// A pasted dump would make thousands of tables on the page.
const SHOWN_STATEMENTS: usize = 50;

fn statement(pen: &Pen, entry: &str, Statement { stock: effect, fixed }: &Statement) -> Html {
    let (stock, verdict) = (&effect.traced, &effect.verdict);
    let pairs = stock.named().into_iter().zip(fixed.named()).filter(|(a, b)| a.1 + b.1 > 0);
    let rows = pairs.map(|((name, a), (_, b))| vec![name.to_owned(), whole(a), whole(b)]);
    let head = ["Counter", "Stock", "With both fixes"].map(str::to_owned).into();
    let error =
        stock.error.as_ref().map(|(message, line, column)| pointing_at(entry, message, *line, *column));
    let verdict = verdict.as_ref().filter(|_| error.is_none()).map(|verdict| match verdict {
        Ok(verdict) => html! { <p class="judged">{ outcome(verdict.outcome) }{ " " }{ verdict.why() }</p> },
        Err(why) => {
            html! { <p class="judged">{ format!("Its partitions and locks were not examined: {why}.") }</p> }
        }
    });
    // A query that harms nobody has its own verdict, and a refusal its error.
    let is_told = match effect.outcome {
        Outcome::NoCliff => verdict.is_some() || effect.locks.is_empty(),
        _ => error.is_some() && effect.safer.is_none(),
    };
    html! {
        <li class="card traced">
            <div><pre>{ stock.sql.chars().take(600).collect::<String>() }</pre>{ error }{ verdict }</div>
            { table("Counters", &[head].into_iter().chain(rows).collect::<Vec<_>>()) }
            if !is_told { <section class="impact"><p>{ outcome(effect.outcome) }{ " Under traffic" }</p>{ impact(pen, effect) }</section> }
        </li>
    }
}

/// One run's statements: the last few, and before them those that failed.
fn results(pen: &Pen, entry: &str, statements: &[Statement]) -> Html {
    let (earlier, last) = statements.split_at(statements.len().saturating_sub(SHOWN_STATEMENTS));
    let failed: Vec<&Statement> =
        earlier.iter().filter(|earlier| earlier.stock.traced.error.is_some()).collect();
    html! { <>
        if failed.len() > SHOWN_STATEMENTS { <li>{ format!("{} earlier statements failed. The first {SHOWN_STATEMENTS}:", whole(failed.len() as u64)) }</li> }
        { failed.iter().take(SHOWN_STATEMENTS).map(|pair| statement(pen, entry, pair)).collect::<Html>() }
        if !earlier.is_empty() { <li>{ format!("The last {SHOWN_STATEMENTS} of {} statements:", whole(statements.len() as u64)) }</li> }
        { last.iter().map(|pair| statement(pen, entry, pair)).collect::<Html>() }
    </> }
}

pub fn sheet(runs: &[Run]) -> Sheet {
    let pen = Pen::default();
    let content = html! { <>
        { super::style() }
        <ol class="trace" aria-label="Results, the latest run first">
            for run in runs.iter().rev() {
                { match &run.statements {
                    Ok(statements) => results(&pen, &run.text, statements),
                    Err(why) => html! { <li>{ failure(Some(&why.0)) }</li> },
                } }
            }
        </ol>
    </> };
    pen.finish(&content)
}
