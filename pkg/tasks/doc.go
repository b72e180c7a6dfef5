// Package tasks owns Trawl's vocabulary: what users send and what comes back.
//
// A [Job] is what a user submits. It fans out into tasks, one per URL. Each
// task that starts ends in exactly one [Result], and each job in exactly one
// [Summary], after its last result. An [Event] reports progress on the way, and an
// agent that needs a person sends an [Ask], which takes an [Answer].
//
// The JSON of these types is what travels on NATS, under [SubmitSubject] and the
// other subjects here, and what the HTTP API and the command line read and write.
package tasks
