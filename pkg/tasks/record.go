package tasks

// checkRecord refuses what would keep a person from showing the job. It comes after resolveURLs.
func (j *Job) checkRecord() error {
	switch {
	case !j.Record:
		return nil
	case len(j.URLs) > 1:
		return Invalidf("urls", "has %d entries, and a person shows a job from one start URL; record each by itself", len(j.URLs))
	case !j.UsesFlows():
		return Invalidf("learn", "is false, and record is there to learn a flow; remove one of them")
	case j.Render == RenderNever:
		return Invalidf("render", "is never, and record needs a browser; set it to auto")
	case j.Device == DeviceMobile:
		return Invalidf("device", "is mobile, and a person is shown a desktop's page; remove it")
	case j.DryRun:
		return Invalidf("dry_run", "would stop the person at their first write; record the whole job, and give dry_run to the replay")
	case j.AskTimeout != nil && *j.AskTimeout == 0:
		return Invalidf("ask_timeout", "is 0, and it is the time that the person has; remove it")
	}
	return nil
}
