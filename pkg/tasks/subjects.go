package tasks

// SubmitSubject takes a job as JSON, or one bare URL.
const SubmitSubject = "trawl.submit"

// SummaryToken stands where a task's id would in the subject of a summary.
const SummaryToken = "done"

// ResultSubject carries a task's result once it is stored. Either argument may
// be the wildcard "*".
func ResultSubject(job, task string) string { return "trawl.results." + job + "." + task }

// SummarySubject carries a job's summary.
func SummarySubject(job string) string { return ResultSubject(job, SummaryToken) }

// EventSubject carries a task's events. Either argument may be the wildcard "*".
func EventSubject(job, task string) string { return "trawl.events." + job + "." + task }

// AnswerSubject takes an [Answer], as a request, while a task waits for one.
func AnswerSubject(job, task string) string { return "trawl.answer." + job + "." + task }
