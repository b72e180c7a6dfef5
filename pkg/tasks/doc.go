// Package tasks owns Trawl's vocabulary: what users send and what comes back.
//
// A [Job] is what a user submits. It fans out into tasks, one per URL. Each
// task that starts ends in exactly one [Result], and each job in exactly one
// [Summary], after its last result. An [Event] reports progress on the way.
package tasks
