//! The `pgcliff` command. It exits with 0 for a result, 1 for `--fail-on`, and 2 for bad input.

mod compare;
mod files;
mod import;
mod output;
mod system;
mod terminal;
mod text;
mod trace;

use std::error::Error;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, Parser, Subcommand};
use pgcliff_catalog::Version;
use pgcliff_draw::Theme;
use pgcliff_import::printable;
use pgcliff_lab::Detail;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::map::CliffMap;
use pgcliff_lab::model::{Assessment, Inputs, Job, Place, Problem, Scenario, export, view};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY, SCRIPTS};

use terminal::{Progress, remark};

/// At what size does a PostgreSQL schema hit a performance cliff, why, and what removes it?
#[derive(Parser)]
#[command(name = "pgcliff", version, after_help = labs_help())]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Give times for the machine on which `pgcliff calibrate` wrote this file
    #[arg(long, global = true, value_name = "FILE")]
    calibration: Option<PathBuf>,
}

fn labs_help() -> String {
    format!("Labs:\n{}\n`pgcliff run --help` lists every lab's parameters.", DIRECTORY.help_on_labs())
}

fn versions() -> PossibleValuesParser {
    Version::ALL.map(Version::name).into()
}

#[derive(Subcommand)]
enum Command {
    /// Run a lab
    #[command(after_help = DIRECTORY.help_on_keys(terminal::width()))]
    Run {
        /// A URL, its fragment, or plain 'upserts?depth=4'
        link: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Also give the main chart's points
        #[arg(long)]
        curves: bool,
    },
    /// Find the cliffs that a schema is near
    Import(import::Arguments),
    /// Lay designs for one table side by side, and recommend one
    Compare(compare::Arguments),
    /// Say whether an upgrade will finish, and with which settings
    Upgrade(import::UpgradeArguments),
    /// Say where each lab begins to warn, over two keys of the shape
    Map {
        /// The overview's link, as in '?map_x=partitions&map_y=depth'
        #[arg(default_value = "", hide_default_value = true)]
        link: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run statements on a schema, and say what each locks, scans and costs
    Trace(trace::Arguments),
    /// Print a psql script that builds a scenario and prints the real counts
    Script { link: String },
    /// Draw a lab's main chart, or the overview's cliff map
    Chart {
        link: String,
        /// The SVG file to write; - is standard output
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Measure the unit costs of time on your own server, in a scratch schema
    Calibrate {
        /// A URL or a list such as "host=db dbname=app". The PG* variables fill in the rest
        #[arg(long, default_value = "", hide_default_value = true)]
        dsn: String,
        /// The file to write; - is standard output
        #[arg(short, long, value_name = "FILE", default_value = "pgcliff-calibration.json")]
        output: PathBuf,
        /// The longest time to measure for. Longer evens out more of a busy server's ups and downs
        #[arg(long, default_value_t = pgcliff_server::CALIBRATION_SECONDS, value_parser = clap::value_parser!(u64).range(1..=600))]
        seconds: u64,
    },
    /// Print a read-only query whose output imports as a dump does
    CatalogQuery,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const STRAY_DSN: &str = "a connection goes after --dsn, in quotes as one argument";

/// Whether an argument in the wrong place may hold a password, and so must not be repeated.
fn is_like_a_dsn(text: &str) -> bool {
    ["password=", "postgres://", "postgresql://"].iter().any(|sign| text.contains(sign))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if is_like_a_dsn(&path.to_string_lossy()) && !path.exists() {
        return Err(STRAY_DSN.into());
    }
    let describe = |error| format!("cannot read {}: {error}", path.display());
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(describe)?)
    };
    let mut bytes = Vec::new();
    source.take(pgcliff_import::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(describe)?;
    Ok(bytes)
}

/// A reader that stops early, as `head` does, is no error.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    if path == Path::new("-") {
        print(text)
    } else {
        Ok(std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}

fn scenario(link: &str) -> Result<(Scenario, Vec<String>)> {
    let (scenario, warnings) = DIRECTORY.parse(link).strictly()?;
    warnings.iter().for_each(|warning| remark(&format!("warning: {warning}")));
    Ok((scenario, warnings))
}

/// Runs a lab. `start` chooses how much of it.
fn run(
    link: &str,
    start: impl FnOnce(Inputs) -> std::result::Result<Job, Problem>,
    calibration: Option<Rc<Calibration>>,
) -> Result<(Scenario, Assessment)> {
    let (scenario, warnings) = scenario(link)?;
    let mut inputs = Inputs::from(scenario.clone());
    inputs.calibration = calibration;
    inputs.today = std::time::UNIX_EPOCH.elapsed().ok().map(|elapsed| elapsed.as_secs() / 86_400);
    let (mut job, progress) = (start(inputs)?, Progress::new("Simulating"));
    while job.step() {
        progress.show(job.result().progress);
    }
    let mut report = job.finish();
    report.report.warnings.extend(warnings);
    Ok((scenario, report))
}

/// Refuses a name that promises another kind of picture, which no viewer would then open.
fn expect_svg(output: &Path) -> Result<()> {
    const OTHERS: [&str; 12] =
        ["png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "tif", "tiff", "pdf", "eps", "svgz"];
    let extension = output.extension().unwrap_or_default();
    match OTHERS.iter().find(|other| extension.eq_ignore_ascii_case(other)) {
        Some(other) => Err(format!(
            "a chart is written as SVG, not as {}; name it {}. The page's Share dialog saves a PNG",
            other.to_uppercase(),
            output.with_extension("svg").display()
        )
        .into()),
        None => Ok(()),
    }
}

fn survey(scenario: &Scenario, calibration: Option<Rc<Calibration>>) -> CliffMap {
    let mut inputs = Inputs::from(scenario.clone());
    inputs.calibration = calibration;
    REGISTRY.survey(&inputs).finish()
}

fn chart(link: &str, output: &Path, calibration: Option<Rc<Calibration>>) -> Result<()> {
    expect_svg(output)?;
    let address = link.split('#').next().filter(|address| address.contains("://")).unwrap_or("");
    let address = printable(address.trim_start_matches(['<', '(']));
    let parsed = DIRECTORY.parse(link).scenario;
    let theme = if parsed.get(view::THEME) == view::Theme::Dark { Theme::DARK } else { Theme::LIGHT };
    let scene = if parsed.place() == Place::Overview {
        let scenario = scenario(link)?.0;
        pgcliff_draw::map_slide(&scenario, &survey(&scenario, calibration), &address, &theme)
    } else {
        let (scenario, report) = run(link, |inputs| REGISTRY.start(inputs, Detail::Curves), calibration)?;
        pgcliff_draw::slide(&scenario, &report, &address, &theme)
    };
    write(output, &scene.to_svg())
}

fn calibrate(dsn: &str, output: &Path, seconds: u64) -> Result<()> {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    let mut client = pgcliff_server::open_connection(dsn)?;
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    let bar = indicatif::ProgressBar::new(1)
        .with_style(indicatif::ProgressStyle::with_template("{bar:30} {pos}/{len} s  {msg}")?);
    let result = pgcliff_server::Session::open(&mut client, &INTERRUPTED)?.reconnecting_to(dsn).calibrate(
        seconds,
        &|done, total, what| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(what.to_owned());
        },
    );
    bar.finish_and_clear();
    let calibration = result?;
    for (fit, error) in &calibration.errors {
        let error = pgcliff_lab::format::percent(*error);
        if fit == pgcliff_server::DRIFT {
            remark(&format!(
                "The server's own speed varied by {error} either way. A single run can be off by that much more."
            ));
        } else {
            remark(&format!("The fit for {fit} is within {error} of its measurements."));
        }
    }
    write(output, &calibration.to_json()).inspect_err(|_| remark(calibration.to_json().trim_end()))?;
    if output != Path::new("-") {
        remark(&format!("Use it with --calibration {}, or load it on the page.", output.display()));
    }
    Ok(())
}

fn execute(Arguments { command, calibration }: Arguments) -> Result<ExitCode> {
    let load = |path: PathBuf| -> Result<_> {
        Ok(Rc::new(Calibration::from_json(
            &pgcliff_import::decode(read(&path)?)
                .map_err(|error| format!("the calibration file is damaged: {error}"))?,
        )?))
    };
    let calibration = calibration.map(load).transpose()?;
    match command {
        Command::Run { link, json: true, curves } => {
            let detail = if curves { Detail::Curves } else { Detail::Point };
            let (scenario, report) = run(&link, |inputs| REGISTRY.start(inputs, detail), calibration)?;
            print(&format!("{:#}\n", export::json(&scenario, &report, curves)))?;
        }
        Command::Run { link, curves, .. } => {
            let start = |inputs| {
                if curves {
                    REGISTRY.start(inputs, Detail::Everything)
                } else {
                    REGISTRY.start_without_chart(inputs)
                }
            };
            let (scenario, report) = run(&link, start, calibration)?;
            let width = terminal::columns().unwrap_or(export::TEXT_WIDTH);
            print(&(export::text_within(width, &scenario, &report, "", curves) + &text::panels(&report)))?;
        }
        Command::Import(arguments) => return import::run(arguments, calibration),
        Command::Compare(arguments) => return compare::run(arguments, calibration),
        Command::Upgrade(arguments) => import::upgrade(arguments, calibration)?,
        Command::Map { link, json } => {
            let scenario = scenario(&link)?.0;
            let map = survey(&scenario, calibration);
            print(&if json {
                format!("{:#}\n", export::map_json(&scenario, &map))
            } else {
                export::map_text(&scenario, &map, "", terminal::width())
            })?;
        }
        Command::Trace(arguments) => trace::run(arguments, calibration)?,
        Command::Script { link } => print(&SCRIPTS.script(&scenario(&link)?.0)?.to_psql())?,
        Command::Chart { link, output } => chart(&link, &output, calibration)?,
        Command::Calibrate { dsn, output, seconds } => calibrate(&dsn, &output, seconds)?,
        Command::CatalogQuery => print(pgcliff_import::CATALOG_QUERY)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "pgcliff", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let outcome = match Arguments::try_parse() {
        Ok(arguments) => execute(arguments),
        Err(error) if error.use_stderr() && is_like_a_dsn(&error.to_string()) => Err(STRAY_DSN.into()),
        Err(error) => error.exit(),
    };
    outcome.unwrap_or_else(|error| {
        remark(&format!("error: {}", printable(&error.to_string())));
        ExitCode::from(2)
    })
}
