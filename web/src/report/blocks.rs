//! A document's blocks, as the page shows them.

use pgcliff_import::Block;
use yew::prelude::*;

use crate::parts::panel::table;
use crate::parts::text::{code, outcome};

fn block(block: &Block) -> Html {
    match block {
        Block::Heading(title) | Block::Subheading(title) => html! { <h3>{ title }</h3> },
        Block::Text(text) => html! { <p>{ text }</p> },
        Block::List(items) => html! { <ul>for item in items { <li>{ item }</li> }</ul> },
        Block::Table(rows) => table(&rows[0][0], rows),
        Block::Code(text) => code(text.lines().next().unwrap_or(""), text.trim_end()),
        Block::Item { outcome: verdict, title, body } => {
            html! { <><h3>{ outcome(*verdict) }{ " " }{ title }</h3>{ blocks(body) }</> }
        }
        Block::Fold { title, body } => {
            html! { <details><summary>{ title }</summary>{ blocks(body) }</details> }
        }
        _ => Html::default(),
    }
}

pub(super) fn blocks(blocks: &[Block]) -> Html {
    html! { <div class="blocks">{ blocks.iter().filter(|block| !block.is_empty()).map(block).collect::<Html>() }</div> }
}
