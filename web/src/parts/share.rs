//! The share dialog: the link, an embed, pictures, data and plain text.

use pgcliff_lab::model::view::CONTROLS;
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, HtmlDialogElement, HtmlImageElement};
use yew::prelude::*;

use super::text::{Copy, button, code, failure};
use crate::app::use_shared;
use crate::browser::{self, blob_url, download};
use crate::client::use_worker;
use crate::protocol::{Request, Response, Shown};

#[derive(PartialEq, Properties)]
pub struct ShareProps {
    pub shown: Shown,
    pub onclose: Callback<Event>,
}

/// The SVG, at twice its size.
async fn png(svg: &str) -> Option<String> {
    let image = HtmlImageElement::new().ok()?;
    image.set_src(&blob_url(svg, "image/svg+xml"));
    wasm_bindgen_futures::JsFuture::from(image.decode()).await.ok()?;
    let canvas: HtmlCanvasElement = browser::document().create_element("canvas").ok()?.unchecked_into();
    canvas.set_width(2 * image.width());
    canvas.set_height(2 * image.height());
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context
        .draw_image_with_html_image_element_and_dw_and_dh(
            &image,
            0.0,
            0.0,
            canvas.width().into(),
            canvas.height().into(),
        )
        .ok()?;
    canvas.to_data_url().ok()
}

#[component]
pub fn Share(ShareProps { shown, onclose }: &ShareProps) -> Html {
    let (shared, dialog) = (use_shared(), use_node_ref());
    use_effect_with(dialog.clone(), |dialog| {
        if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
            let _ = dialog.show_modal();
        }
    });
    let (scenario, address) = (shared.scenario(), browser::address());
    let answer = use_worker(
        Some(Request::Export {
            link: scenario.link(),
            shown: shown.clone(),
            address: address.clone(),
            dark: shared.is_dark(),
        }),
        &[],
    );

    let embed =
        address.clone() + &scenario.with(CONTROLS, scenario.embed_controls().join(",")).link() + "&embed=1";
    let title = format!("pgcliff: {}", scenario.lab().map_or("The cliff map", |lab| lab.title));
    let snippet = format!(
        "<iframe src=\"{}\" title=\"{title}\" width=\"100%\" height=\"600\" style=\"border:0\" loading=\"lazy\"></iframe>",
        embed.replace('&', "&amp;")
    );
    let name = format!("pgcliff-{}", scenario.lab().map_or("map", |lab| lab.name));
    let save = |label: &str, kind: &'static str, content: &str| {
        let (file, content) = (format!("{name}.{}", label.to_ascii_lowercase()), content.to_owned());
        let onclick = move |_| {
            let (file, content) = (file.clone(), content.clone());
            wasm_bindgen_futures::spawn_local(async move {
                let url =
                    if kind == "image/png" { png(&content).await } else { Some(blob_url(&content, kind)) };
                if let Some(url) = url {
                    download(&file, &url);
                }
            });
        };
        button(label, onclick.into())
    };
    let close = {
        let dialog = dialog.clone();
        Callback::from(move |_| {
            if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
                dialog.close();
            }
        })
    };
    html! {
        <dialog ref={dialog} aria-label="Share" onclose={onclose}>
            <header><h2>{ "Share" }</h2>{ button("Close", close) }</header>
            { failure(answer.failure.as_ref()) }
            <header><h3>{ "Link" }</h3><Copy label="Copy" text={address.clone() + &scenario.link()} /></header>
            { code("The link", &(address.clone() + &scenario.link())) }
            if let Some(Response::Exports { svg, csv, json, text }) = answer.response.as_deref() {
                <header>
                    <h3>{ "Picture and data" }</h3>
                    <div class="actions">
                        { save("PNG", "image/png", svg) }{ save("SVG", "image/svg+xml", svg) }
                        { save("CSV", "text/csv", csv) }{ save("JSON", "application/json", json) }
                    </div>
                </header>
                <header><h3>{ "Plain text, for pgsql-hackers" }</h3><Copy label="Copy" text={text.clone()} /></header>
                <div class="mail">{ code("The plain text", text) }</div>
            }
            <header><h3>{ "Embed" }</h3><Copy label="Copy" text={snippet.clone()} /></header>
            { code("The embed snippet", &snippet) }
            <iframe src={embed} title={format!("Preview of {title}")} />
        </dialog>
    }
}
