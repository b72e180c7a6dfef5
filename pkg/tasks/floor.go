package tasks

import "slices"

// Below reports whether a asks for fewer approvals than floor. Nothing is below an empty floor.
func (a Approve) Below(floor Approve) bool {
	order := []Approve{ApproveNone, ApproveSensitive, ApproveWrites}
	return slices.Index(order, a) < slices.Index(order, floor)
}

// CheckFloor returns an [*Error] if the job, as it was written, asks for fewer
// approvals than the operator's floor. Any floor above none rules out Preapprove.
func (j *Job) CheckFloor(floor Approve) error {
	switch {
	case j.Approve != "" && j.Approve.Below(floor):
		return Invalidf("approve", "%s is below the operator's floor, TRAWL_MIN_APPROVE=%s; leave approve out, or set it to %[2]s",
			j.Approve, floor)
	case len(j.Preapprove) > 0 && ApproveNone.Below(floor):
		return Invalidf("preapprove",
			"no approval can be waived under the operator's floor, TRAWL_MIN_APPROVE=%s; leave preapprove out", floor)
	}
	return nil
}

// RaisedTo returns a resolved job as it runs under the operator's floor. It does not change j.
func (j *Job) RaisedTo(floor Approve) *Job {
	if j.Kind != KindAgent || !ApproveNone.Below(floor) {
		return j
	}
	raised := *j
	raised.Preapprove = nil
	if raised.Approve.Below(floor) {
		raised.Approve = floor
	}
	return &raised
}
