// Lists a site's pages and their titles with Crawlee, with its queue in memory.
import { CheerioCrawler, Configuration, LogLevel, log } from "@crawlee/cheerio";

const concurrency = Number(process.env.CONCURRENCY);
log.setLevel(LogLevel.OFF);

const crawler = new CheerioCrawler(
  {
    minConcurrency: concurrency,
    maxConcurrency: concurrency,
    maxRequestRetries: 0,
    respectRobotsTxtFile: true,
    useSessionPool: false,
    persistCookiesPerSession: false,
    async requestHandler({ request, $, enqueueLinks }) {
      console.log(JSON.stringify({ url: request.url, title: $("title").text() }));
      const hrefs = new Set($("a[href]").map((_, a) => a.attribs.href.split("#")[0]));
      await enqueueLinks({
        strategy: "same-origin",
        urls: [...hrefs].map((href) => URL.parse(href, request.url)?.href ?? request.url),
      });
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([process.argv[2]]);
// A download that it has turned down would keep the process alive.
process.exit();
