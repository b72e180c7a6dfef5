package tasks

import "time"

// The limits that a program must know of to build or split a job. Every other
// one is named by the refusal of a job that passes it.
const (
	MaxJobBytes    = 128 << 20 // of a job as JSON
	MaxURLs        = 1_000_000 // start URLs of a job
	MaxDomains     = 10_000    // in each of scope, allow and block
	MaxInputs      = 20        // files of a job
	MaxInputBytes  = 64 << 20  // of each
	MaxAnswerBytes = 10_000    // of the text of an [Answer]
	MinRate        = 0.0001    // requests a second
)

const (
	maxPromptBytes = 64 << 10
	maxHeaderBytes = 64 << 10 // of headers and cookies together
	maxSearchBytes = 1000
	maxVerifyBytes = 1000
	maxLabelBytes  = 200
	maxSteps       = 1000
	maxSecrets     = 100
	maxPreapproved = 100
	maxDuration    = 24 * time.Hour
)
