package httpapi

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A route is served, and described in the OpenAPI document, from this one account of it.
type route struct {
	method, path string
	name, about  string
	handle       func(*call) (answer any, err error) // a nil answer has been written

	query   map[string]string // the help for each parameter
	takes   any               // a value of the body's type, or a media
	maxBody int64

	isBodyOptional bool

	status  int
	gives   any  // a value of the answer's type, or a media
	streams bool // the answer may take any time
	public  bool
	needs   apitoken.Right // default: read for a GET, and otherwise approve
	// alsoNeeds is a second right, or "".
	alsoNeeds apitoken.Right
}

// A media lists the types of a body that is not one JSON value.
type media []string

const smallBody = 64 << 10

const (
	jobPath  = "/v1/jobs/{id}"
	taskPath = jobPath + "/results/{task}"
)

func (s *server) routes() []route {
	return slices.Concat(
		s.jobRoutes(), s.waitingRoutes(), rerunRoutes(), s.resultRoutes(), deliveryRoutes(), scheduleRoutes(),
		approvalRoutes(), learningRoutes(), s.sessionRoutes(),
	)
}

func (s *server) jobRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/v1/jobs", name: "submitJob", handle: s.submit, needs: apitoken.Submit,
		about: "Submit a job, or one bare URL. The same job under the same id starts no new work.",
		takes: tasks.Job{}, maxBody: tasks.MaxJobBytes, status: http.StatusAccepted, gives: accepted{},
	}, {
		method: http.MethodPost, path: "/v1/inputs", name: "sendInput", handle: sendInput, needs: apitoken.Submit,
		about: "Store a file, and describe it for a job's inputs.", query: map[string]string{"name": "The file's name."},
		takes: media{"application/octet-stream"}, maxBody: tasks.MaxInputBytes, status: http.StatusCreated, gives: tasks.File{},
	}, {
		method: http.MethodPost, path: "/v1/rows", name: "sendRows", handle: sendRows, needs: apitoken.Submit,
		about: "Store the rows of a CSV, XLSX or JSON file, and describe them for a job's row_parts and url_column.",
		query: map[string]string{
			"sheet":      "The name of the workbook's sheet.",
			"url_column": "The column that has each row's URL. Default: found by its content.",
			"use":        "urls if each row has its URL, which is the default; otherwise read, or write for a job that enters the rows.",
		},
		takes: media{"application/octet-stream"}, maxBody: tasks.MaxInputBytes, status: http.StatusCreated, gives: sentRows{},
	}, {
		method: http.MethodGet, path: "/v1/jobs", name: "listJobs", handle: listJobs,
		about: "List the jobs, newest first, without their counts per site. The header Trawl-Total says how many pass the filter.",
		query: map[string]string{
			"limit": "The most to list, up to 10000. Default: 100.", "offset": "How many to pass over.",
			"q": "Only jobs with this text, in any case, in their id, name or first URL.", "url": "Only those with this text in that URL.",
			"name": "Only the runs of this name.", "kind": "Only jobs of this kind.", "status": "Only jobs of this status.",
		},
		status: http.StatusOK, gives: []tasks.Summary{},
	}, {
		method: http.MethodGet, path: jobPath, name: "getJob", handle: getJob,
		about:  "Get a job's summary so far. Its status is running until the end, and complete says whether it then has all its results.",
		status: http.StatusOK, gives: tasks.Summary{},
	}, {
		method: http.MethodDelete, path: jobPath, name: "cancelJob", handle: cancel, needs: apitoken.Submit,
		about:  "Cancel a job. Its results are kept, and its summary says when it has stopped.",
		status: http.StatusAccepted, gives: tasks.Summary{},
	}, {
		method: http.MethodDelete, path: jobPath + "/data", name: "deleteJob", handle: erase, needs: apitoken.Submit,
		about:  "Erase a job that has ended, with its results, files, trail and archive. The status is 409 if it is still in use.",
		status: http.StatusOK, gives: receipt{}, streams: true,
	}}
}

func (s *server) resultRoutes() []route {
	const (
		byStatus = "Only results of this status, or with failed all that are neither done nor skipped."
		byChange = "Only results with one of these changes, separated by commas: new, changed, same or removed."
		byText   = "Only results with this text, in any case, in their URL, title, values or error."
	)
	return []route{{
		method: http.MethodGet, path: jobPath + "/results", name: "listResults", handle: listResults,
		about: "Get a job's results, whole and in order, by default one JSON object a line. " +
			"The headers Trawl-Complete and Trawl-Status are as in the summary; they are trailers when a running job is followed.",
		query: map[string]string{
			"format":  fileformat.List("") + ", or warc.gz for its archive, as a file to save.",
			"explode": "In csv and xlsx, a list field whose items each get a row.",
			"follow":  "true waits for the job to end.", "status": byStatus, "change": byChange, "q": byText,
			"summary": "In jsonl, true adds the summary as the last line. Its status tells a cancel from an end.",
		},
		status: http.StatusOK, gives: append(resultTypes(), warcType), streams: true,
	}, {
		method: http.MethodGet, path: jobPath + "/rows", name: "pageResults", handle: pageResults,
		about: "Get some of a job's results, without their formats, steps and reports.",
		query: map[string]string{
			"offset": "How many to pass over.", "limit": "The most to give, up to 500. Default: 50.",
			"status": byStatus, "change": byChange, "q": byText,
		},
		status: http.StatusOK, gives: rows{},
	}, {
		method: http.MethodGet, path: jobPath + "/events", name: "followJob", handle: follow,
		about: "Follow a job by server-sent events, until it ends. Last-Event-ID resumes the results.",
		query: map[string]string{
			"kinds": "Which to send, separated by commas: summary, result, event and timeline. Default: the first three.",
		},
		status: http.StatusOK, gives: media{"text/event-stream"}, streams: true,
	}, {
		method: http.MethodGet, path: taskPath, name: "getResult", handle: func(c *call) (any, error) { return c.result() },
		about: "Get one task's result, whole.", status: http.StatusOK, gives: tasks.Result{},
	}, {
		method: http.MethodGet, path: taskPath + "/outline", name: "getOutline", handle: getOutline,
		about:  "Get a result's Markdown as a tree, in which a node is a text or has a tag, children and perhaps an href or a start.",
		status: http.StatusOK, gives: map[string]any{},
	}, {
		method: http.MethodGet, path: taskPath + "/proof", name: "getProof", handle: getProof,
		about:  "Get a result's archived page with the evidence for each value marked, as HTML that loads and runs nothing.",
		status: http.StatusOK, gives: media{"text/html"},
	}, {
		method: http.MethodGet, path: taskPath + "/files/{name}", name: "getFile", handle: getFile,
		about: "Download a file that an agent has downloaded.", status: http.StatusOK, gives: media{"application/octet-stream"},
	}, {
		method: http.MethodGet, path: jobPath + "/steps", name: "listSteps", handle: listSteps,
		about: "Get an agent's audit trail so far.", query: map[string]string{"task": "Only this task's."},
		status: http.StatusOK, gives: []tasks.TraceStep{},
	}, {
		method: http.MethodGet, path: jobPath + "/screenshot", name: "getScreenshot", handle: getScreenshot,
		about: "Get the screenshot of a step or of a question.", query: map[string]string{"object": "Its screenshot_object."},
		status: http.StatusOK, gives: media{"image/jpeg"},
	}, {
		method: http.MethodGet, path: jobPath + "/domains", name: "listDomains", handle: s.listDomains,
		about: "List up to 100 of a job's start domains, with their rates and back-off.", status: http.StatusOK, gives: []domain{},
	}}
}

func approvalRoutes() []route {
	return []route{{
		method: http.MethodGet, path: "/v1/asks", name: "listAsks", handle: listAsks,
		about: "List what agents wait for.", status: http.StatusOK, gives: []tasks.Ask{},
	}, {
		method: http.MethodPost, path: "/v1/asks/{ask}", name: "answerAsk", handle: answerAsk,
		about: "Approve, deny or answer a question.", takes: answer{}, maxBody: smallBody, status: http.StatusOK, gives: receipt{},
	}, {
		method: http.MethodGet, path: "/v1/asks/{ask}/live", name: "takeOver", handle: takeOver, needs: apitoken.Approve,
		about: "Take over the page of a question other than an approval, by a WebSocket. Closing that hands it back.",
		query: map[string]string{
			"seat": "A random word. A socket that drops can be opened again with it, within 15 seconds.",
			"job":  "The question's job, which must come with a seat.",
		},
		status: http.StatusSwitchingProtocols, streams: true,
	}, {
		method: http.MethodGet, path: "/v1/approvals", name: "listApprovals", handle: listApprovals,
		about: "List the kinds of request that are allowed for good.", status: http.StatusOK, gives: []approval.ListedAllowance{},
	}, {
		method: http.MethodDelete, path: "/v1/approvals/{approval}", name: "forgetApproval", handle: forgetApproval,
		about: "Have a kind of request wait for a person again.", status: http.StatusOK, gives: receipt{},
	}}
}

func learningRoutes() []route {
	return []route{{
		method: http.MethodGet, path: "/v1/recipes", name: "listRecipes", handle: listRecipes,
		about: "List the books of recipes.", status: http.StatusOK, gives: []book{},
	}, {
		method: http.MethodDelete, path: "/v1/recipes/{book}", name: "forgetRecipes", handle: forgetRecipes,
		about: "Forget the recipes of a book, which are then learned afresh.", query: map[string]string{"name": "Only this template's."},
		status: http.StatusOK, gives: receipt{},
	}, {
		method: http.MethodDelete, path: "/v1/flows/{flow}", name: "forgetFlow", handle: forgetFlow,
		about: "Forget a flow, which the next run records afresh.", status: http.StatusOK, gives: receipt{},
	}, {
		method: http.MethodGet, path: "/v1/flows", name: "listFlows", handle: listFlows,
		about:  "Get the flows by id, each as a file of `trawl flows export` has it.",
		status: http.StatusOK, gives: map[string]map[string]any{},
	}}
}

func (s *server) sessionRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/v1/session", name: "signIn", handle: s.signIn,
		about: "Trade the token for a cookie that lasts 12 hours.",
		takes: signIn{}, maxBody: smallBody, status: http.StatusOK, gives: receipt{}, public: true,
	}, {
		method: http.MethodGet, path: "/v1/session", name: "getSession", handle: getSession,
		about: "Get the name of the token that has come with the request.", status: http.StatusOK, gives: session{},
	}, {
		method: http.MethodDelete, path: "/v1/session", name: "signOut", handle: signOut,
		about: "Have the browser forget the cookie.", status: http.StatusOK, gives: receipt{}, public: true,
	}, {
		method: http.MethodGet, path: "/v1/openapi.json", name: "getOpenAPI",
		handle: func(*call) (any, error) { return openAPI(s.routes()), nil },
		about:  "Get this document.", status: http.StatusOK, gives: map[string]any{}, public: true,
	}}
}

// neededRights takes a route that names no right, and is not a GET, for an approver's.
func (r route) neededRights() []apitoken.Right {
	switch {
	case r.alsoNeeds != "":
		return []apitoken.Right{r.needs, r.alsoNeeds}
	case r.method == http.MethodGet:
		return []apitoken.Right{cmp.Or(r.needs, apitoken.Read)}
	}
	return []apitoken.Right{cmp.Or(r.needs, apitoken.Approve)}
}
