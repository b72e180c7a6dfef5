//go:build !linux

package ocr

import (
	"os"
	"os/exec"
)

// dieWithParent does nothing here. An orphaned Tesseract ends when it has finished its one picture.
func dieWithParent(*exec.Cmd) {}

// impose does nothing here, where only wall time and output are limited.
func (limits) impose(int) error { return nil }

func isOutOfCPU(*os.ProcessState) bool { return false }
