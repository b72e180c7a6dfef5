package tasks

import "time"

// The limits that a program must know of to build or split a job. Every other
// one is named by the refusal of a job that passes it.
const (
	MaxJobBytes    = 128 << 20 // a job as JSON
	MaxURLs        = 1_000_000 // a job's start URLs
	MaxDomains     = 10_000    // the entries in each of scope, allow and block
	MaxInputs      = 20        // a job's input files
	MaxInputBytes  = 64 << 20  // one input file
	MaxAnswerBytes = 10_000    // the text of an [Answer]
	MinRate        = 0.0001    // requests a second

	MaxConvertedFiles = 10_000 // the inputs of a job that converts files
)

const (
	maxPromptBytes = 64 << 10
	maxHeaderBytes = 64 << 10 // headers and cookies together
	maxSearchBytes = 1000
	maxVerifyBytes = 1000
	maxLabelBytes  = 200
	maxSteps       = 1000
	maxSecrets     = 100
	maxPreapproved = 100
	maxDuration    = 24 * time.Hour

	maxScrolls       = 100_000
	maxActions       = 100
	maxActionBytes   = 64 << 10 // the text or the script of one action
	maxActionWaitMS  = 600_000
	maxSelectors     = 100
	maxSelectorBytes = 1000

	minViewportPixels = 100
	maxViewportPixels = 7680
)
