//! Lists a site's pages and their titles with spider, and keeps nothing.

use std::env;
use std::error::Error;
use std::io::{self, BufWriter, Write};

use spider::tokio;
use spider::tokio::sync::broadcast::error::RecvError;
use spider::website::Website;

/// How many pages may wait to be printed. With more, the run fails.
const BACKLOG: usize = 2048;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let start = env::args().nth(1).ok_or("give the URL to start from")?;
    let concurrency = env::var("CONCURRENCY")?.parse()?;

    let mut website = Website::new(&start);
    website
        .with_respect_robots_txt(true)
        .with_concurrency_limit(Some(concurrency))
        .with_delay(0)
        .with_retry(0);
    let mut pages = website.subscribe(BACKLOG);
    let crawl = tokio::spawn(async move {
        website.crawl_raw().await;
        website.unsubscribe();
    });

    let mut out = BufWriter::new(io::stdout());
    loop {
        let page = match pages.recv().await {
            Err(RecvError::Closed) => break,
            received => received?,
        };
        if page.status_code.is_success() {
            let metadata = page.get_metadata().as_ref();
            let title = metadata.and_then(|found| found.title.as_deref());
            writeln!(out, "{} {:?}", page.get_url(), title.unwrap_or_default())?;
        }
    }
    out.flush()?;
    Ok(crawl.await?)
}
