package tasks

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// A Kind says what a job does with its start URLs.
type Kind string

// The kinds of job.
const (
	KindMap    Kind = "map"    // list a site's URLs and titles
	KindScrape Kind = "scrape" // read the given pages
	KindCrawl  Kind = "crawl"  // map a site, and scrape each page
	KindAgent  Kind = "agent"  // pursue the prompt from a start URL
)

// FollowsLinks reports whether a job of this kind goes on to the pages that a page links to.
func (k Kind) FollowsLinks() bool { return k == KindMap || k == KindCrawl }

// Render says when a page is opened in a browser.
type Render string

// The values of Render.
const (
	RenderAuto   Render = "auto" // when HTTP is not enough
	RenderNever  Render = "never"
	RenderAlways Render = "always"
)

// A Format is a form in which a result carries its page.
type Format string

// The formats.
const (
	FormatMarkdown   Format = "markdown"
	FormatText       Format = "text"
	FormatChunks     Format = "chunks" // the Markdown, in parts that are small enough to embed
	FormatHTML       Format = "html"
	FormatRawHTML    Format = "raw_html"   // the whole page, whatever include_tags and exclude_tags say
	FormatCleanHTML  Format = "clean_html" // what the Markdown is made of, without scripts and styles
	FormatSummary    Format = "summary"    // a few sentences by the model
	FormatLinks      Format = "links"
	FormatMetadata   Format = "metadata"
	FormatImages     Format = "images"
	FormatResponses  Format = "responses" // the JSON that the page's scripts fetched
	FormatScreenshot Format = "screenshot"
	FormatPDF        Format = "pdf"
)

// HasMainContent reports whether main_content bears on the format.
func (f Format) HasMainContent() bool {
	return f == FormatMarkdown || f == FormatText || f == FormatChunks || f == FormatCleanHTML || f == FormatSummary
}

// A SitemapUse says what part sitemaps have in finding a site's pages.
type SitemapUse string

// The uses of sitemaps.
const (
	SitemapInclude SitemapUse = "include" // beside links
	SitemapOnly    SitemapUse = "only"    // in place of links
	SitemapSkip    SitemapUse = "skip"
)

// SinceLast is the value of since for the previous run of the job's name.
const SinceLast = "last"

// A Job is one request to the fleet. Fields left at their zero value take a
// default; a pointer marks a field for which zero is a choice. The help tags
// document the fields, here and on the command line.
type Job struct {
	ID   string `json:"id,omitempty" help:"the job's id; submitting the same job under it again resumes or replays it"`
	Name string `json:"name,omitempty" help:"a label shared by the runs of a recurring job"`
	Kind Kind   `json:"kind,omitempty" help:"map, scrape, crawl or agent (default: agent with a prompt, else scrape)"`

	RetryOf string `json:"retry_of,omitempty" help:"a finished job, of which to run only what failed or never started"`

	URL    string          `json:"url,omitempty" help:"a start URL"`
	URLs   []string        `json:"urls,omitempty" help:"more start URLs"`
	Prompt string          `json:"prompt,omitempty" help:"what to extract or do, in plain language"`
	Schema json.RawMessage `json:"schema,omitempty" help:"a JSON Schema for data, which is a string without one"`

	// SchemaFields and List are short ways to write Schema. [Job.Resolve] puts them into that.
	SchemaFields FieldList `json:"fields,omitempty" help:"the fields to extract, like name,price:number,tags:string[], in place of a schema"`
	List         bool      `json:"list,omitempty" help:"extract from each page a list of such records"`

	Where string `json:"where,omitempty" help:"a condition that each record must pass, such as price < 50 && in_stock"`
	Vars  Pairs  `json:"vars,omitempty" help:"values for {{name}} in the prompt, the URLs and the actions"`

	Rows      []json.RawMessage `json:"rows,omitzero" help:"a list of objects; the job runs once for each, with its columns as vars"`
	URLColumn string            `json:"url_column,omitempty" help:"the column that has each row's URL (default: found by its content)"`
	RowParts  []File            `json:"row_parts,omitempty" help:"rows that were sent as files, as --rows does"`

	Scope []string `json:"scope,omitempty" help:"domains or URL prefixes to follow besides the default; * is any"`
	Allow []string `json:"allow,omitempty" help:"the only domains that any request may go to"`
	Block []string `json:"block,omitempty" help:"domains that no request may go to"`

	Per Per `json:"per,omitempty" help:"what a crawl gives one record for: each page, or each site, merged from its likeliest pages (default page)"`

	Limit       *int  `json:"limit,omitempty" help:"most pages per start site; 0 is no limit (default 1000; 12 with per site)"`
	Depth       *int  `json:"depth,omitempty" help:"most link hops from a start URL (default: no limit)"`
	Subdomains  *bool `json:"subdomains,omitempty" help:"follow links to subdomains when starting at a site's root (default true)"`
	IgnoreQuery bool  `json:"ignore_query,omitempty" help:"treat URLs that differ only in their query as one page"`

	Include []string   `json:"include,omitempty" help:"path globs, like /p/**, or regex:EXPRESSION, of the pages to read; others are only followed for links"`
	Exclude []string   `json:"exclude,omitempty" help:"path globs of the pages to leave alone"`
	Sitemap SitemapUse `json:"sitemap,omitempty" help:"use sitemaps beside links (include), in their place (only), or not (skip) (default include)"`
	Search  string     `json:"search,omitempty" help:"words by which to rank and filter a map"`
	Since   string     `json:"since,omitempty" help:"an earlier job's id, or last for the previous run of this name, to report changes against"`

	Schedule string       `json:"schedule,omitempty" help:"when a fleet runs the job, again and again: cron like 0 6 * * *, perhaps after CRON_TZ=Europe/Berlin, or @every 1h"`
	Deliver  Destinations `json:"deliver,omitempty" help:"where the fleet sends the results: a postgres://, s3:// or https:// URL, or an object with to"`

	Archive   bool   `json:"archive,omitempty" help:"keep each response and rendered page with the job, for a WARC file, for from and for --proof"`
	From      string `json:"from,omitempty" help:"an archived job's id or name, or a WARC file of yours, to read in place of the network; with no URL, every page of it"`
	FromParts []File `json:"from_parts,omitempty" help:"a WARC file that was sent as one or more files, as --from does"`

	Render            Render   `json:"render,omitempty" help:"when to use a browser: auto, never or always (default auto)"`
	Formats           []Format `json:"formats,omitzero" help:"markdown, text, chunks, html, raw_html, clean_html, summary, links, images, metadata, responses, screenshot or pdf (default: markdown, or none with a prompt or schema)"`
	MainContent       *bool    `json:"main_content,omitempty" help:"drop navigation and boilerplate from markdown, text, chunks, clean_html and summary (default true)"`
	ChunkTokens       *int     `json:"chunk_tokens,omitempty" help:"most tokens in a chunk, from 32 to 32768 (default 512)"`
	ScreenshotQuality *int     `json:"screenshot_quality,omitempty" help:"JPEG quality, from 1 to 100 (default 75)"`
	FullPage          *bool    `json:"full_page,omitempty" help:"whether a screenshot shows the whole page, and not only the viewport (default true)"`

	IncludeTags []string `json:"include_tags,omitempty" help:"CSS selectors of the only parts of a page to read"`
	ExcludeTags []string `json:"exclude_tags,omitempty" help:"CSS selectors of the parts of a page to leave out"`
	Download    []string `json:"download,omitempty" help:"path globs, like **.pdf, of the linked files and images to save"`

	OCR OCR `json:"ocr,omitempty" help:"whether to read the scanned pages of a PDF with Tesseract: auto or never (default auto)"`

	Expand     Expand  `json:"expand,omitempty" help:"when to scroll a page and load more of its lists: auto, always or never (default auto)"`
	MaxScrolls *int    `json:"max_scrolls,omitempty" help:"most times that a page is made to load more (default 200)"`
	Actions    Actions `json:"actions,omitempty" help:"steps to take on each page before it is read, such as a click on a selector"`

	Session  Session `json:"session,omitempty" help:"how long a site's cookies last: for the job, or for one page (default job)"`
	Locale   string  `json:"locale,omitempty" help:"the language to ask sites for and to read scans in, like de or pt-BR (default en-US)"`
	Timezone string  `json:"timezone,omitempty" help:"the browser's time zone, like Europe/Berlin (default: the worker's)"`
	Device   Device  `json:"device,omitempty" help:"desktop or mobile (default desktop)"`
	Viewport string  `json:"viewport,omitempty" help:"the browser's width and height in pixels, like 1920x1080 (default: the device's)"`

	Rate    float64 `json:"rate,omitempty" help:"page requests a second per domain; it can only lower a fleet's rate"`
	Headers Pairs   `json:"headers,omitempty" help:"headers to send to the start URLs' sites"`
	Cookies Pairs   `json:"cookies,omitempty" help:"cookies to send to the start URLs' sites"`
	Proxy   string  `json:"proxy,omitempty" help:"the URL of an http, https or socks5 proxy for every request"`
	Profile string  `json:"profile,omitempty" help:"a saved login, whose cookies and storage the job uses and keeps up to date"`

	MaxConcurrency *int `json:"max_concurrency,omitempty" help:"most of the job's tasks at work at once; the fleet's limits still hold (default: no limit)"`

	MaxSteps    *int     `json:"max_steps,omitempty" help:"most actions an agent takes (default 30)"`
	Timeout     Duration `json:"timeout,omitempty" help:"time limit per task (default 2m; 10m for an agent)"`
	NavTimeout  Duration `json:"nav_timeout,omitempty" help:"time limit for a page to start answering, or to load in a browser (default 15s)"`
	ActionDelay Delay    `json:"action_delay,omitzero" help:"pause between an agent's actions, such as 1s or 1s-3s (default 0s)"`
	MaxWait     Duration `json:"max_wait,omitempty" help:"the longest wait action (default 5s)"`

	// SitePatience stays nil unless it is given. Read it with [Job.PatienceWithSites].
	SitePatience *Duration `json:"site_patience,omitempty" help:"how long tasks wait for a site that has answered the job and then goes down, or 0s for not at all (default 15m); with per site the default is 30s"`

	Learn *bool    `json:"learn,omitempty" help:"use and learn recipes and flows, which do without a model (default true)"`
	Audit *float64 `json:"audit,omitempty" help:"the share of a recipe's pages that the model reads again, from 0 to 1 (default: falling to as little as 0.001)"`

	Vision Vision  `json:"vision,omitempty" help:"when an agent's model gets a screenshot: auto (after two failed steps), never or always (default auto)"`
	Verify *Verify `json:"verify,omitempty" help:"what must hold before an agent is done: url, text, selector or files"`
	Inputs []File  `json:"inputs,omitempty" help:"files that an agent may read or upload"`

	Record bool `json:"record,omitempty" help:"have a person do an agent's job once, and save their steps as its flow; no model is used"`

	Secrets    []string  `json:"secrets,omitempty" help:"names of the secrets that the job may use as {{secret:NAME}}; an embedded run also takes the environment variable NAME, or NAME@DOMAIN"`
	Approve    Approve   `json:"approve,omitempty" help:"which actions wait for a person: sensitive, writes or none (default sensitive)"`
	Preapprove []string  `json:"preapprove,omitempty" help:"names of buttons and links that need no approval"`
	DryRun     bool      `json:"dry_run,omitempty" help:"stop an agent at its first write, and report what it would have sent"`
	AskTimeout *Duration `json:"ask_timeout,omitempty" help:"how long a task waits for a person, or 0s for not at all; an embedded run with no terminal does not wait (default 10m)"`

	// Template is set by [Job.Resolve], and is no field that a user can give.
	Template *Template `json:"template,omitempty"`
	// Batch is set by [Job.Resolve] too, and Row by [Job.ForRow].
	Batch *Batch     `json:"batch,omitempty"`
	Row   *FilledRow `json:"-"`
	// WholeArchive is set by [Job.Resolve] for a job with from and no URL, which reads every page of the archive.
	WholeArchive bool `json:"whole_archive,omitempty"`

	BudgetTokens *int64  `json:"budget_tokens,omitempty" help:"most model tokens for the whole job; 0 is no cap (default 2000000)"`
	BudgetUSD    float64 `json:"budget_usd,omitempty" help:"most model cost for the whole job, in US dollars (default: no cap)"`

	Model            string   `json:"model,omitempty" help:"the model to use (default: the worker's)"`
	Temperature      *float64 `json:"temperature,omitempty" help:"sampling temperature, from 0 to 2"`
	TopP             *float64 `json:"top_p,omitempty" help:"nucleus sampling share, from 0 to 1"`
	MaxTokens        *int     `json:"max_tokens,omitempty" help:"most tokens in one reply of the model"`
	FrequencyPenalty *float64 `json:"frequency_penalty,omitempty" help:"frequency penalty, from -2 to 2"`
	PresencePenalty  *float64 `json:"presence_penalty,omitempty" help:"presence penalty, from -2 to 2"`
}

// NeedsModel reports whether the job's results carry data from a model.
func (j *Job) NeedsModel() bool { return j.Prompt != "" || len(j.Schema) > 0 }

// CallsModel reports whether the job has any use for a model: for its data, or for summaries.
func (j *Job) CallsModel() bool { return j.NeedsModel() || j.Wants(FormatSummary) }

// UsesRecipes reports whether the job's pages are read by recipes where they can be.
func (j *Job) UsesRecipes() bool {
	return j.NeedsModel() && j.Kind != KindAgent && j.Per != PerSite && (j.Learn == nil || *j.Learn)
}

// Wants reports whether the job asks for the format f.
func (j *Job) Wants(f Format) bool { return slices.Contains(j.Formats, f) }

// NeedsBrowser reports whether every page of the job is opened in a browser.
func (j *Job) NeedsBrowser() bool {
	return j.Render == RenderAlways || j.browserField() != ""
}

// browserField returns the name of a field, other than render, whose value only a browser can serve, or "".
func (j *Job) browserField() string {
	switch {
	case j.Wants(FormatScreenshot) || j.Wants(FormatPDF) || j.Wants(FormatResponses):
		return "formats"
	case len(j.Actions) > 0:
		return "actions"
	case j.Expand == ExpandAlways:
		return "expand"
	}
	return ""
}

const defaultSitePatience = 15 * time.Minute

// PatienceWithSites returns site_patience, or its default. [Job.Resolve] does not
// fill that in: it would change the digest of a job stored without the field,
// which could then not be resumed.
func (j *Job) PatienceWithSites() time.Duration {
	if j.SitePatience == nil {
		return defaultSitePatience
	}
	return time.Duration(*j.SitePatience)
}

// OverBudget reports whether a job that has spent u may make no further model call.
func (j *Job) OverBudget(u Usage) bool {
	tokens := *cmp.Or(j.BudgetTokens, new(defaultBudgetTokens))
	return tokens > 0 && u.TotalTokens >= tokens || j.BudgetUSD > 0 && u.CostUSD.Dollars() >= j.BudgetUSD
}
