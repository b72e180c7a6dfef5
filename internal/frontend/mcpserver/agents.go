package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/frontend/apischema"
)

// maxAgents is how many agent jobs may run, or keep results that no call has fetched.
const maxAgents = 64

// agents holds the agent jobs whose results the client has yet to get, oldest first.
type agents struct {
	mu   sync.Mutex
	jobs []*job
}

// add makes room by dropping the oldest job that has ended. Its results stay in the store.
func (a *agents) add(j *job) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := j.launch.Job.ID
	if i := a.index(id); i >= 0 {
		if !a.jobs[i].hasEnded() {
			return fmt.Errorf("id: the job %s is still running; call agent_wait for it, or choose another id", id)
		}
		a.jobs = slices.Delete(a.jobs, i, i+1)
	}
	if len(a.jobs) == maxAgents {
		i := slices.IndexFunc(a.jobs, (*job).hasEnded)
		if i < 0 {
			return fmt.Errorf("%d agents are running already; call agent_wait until one has ended", maxAgents)
		}
		a.jobs = slices.Delete(a.jobs, i, i+1)
	}
	a.jobs = append(a.jobs, j)
	return nil
}

func (a *agents) find(id string) (*job, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := a.index(id)
	if i < 0 {
		return nil, fmt.Errorf("this server has no agent job %.80q to wait for; if it has ended, `trawl results` has its results", id)
	}
	return a.jobs[i], nil
}

func (a *agents) remove(j *job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.jobs = slices.DeleteFunc(a.jobs, func(other *job) bool { return other == j })
}

// index returns the position of the job with this id, or -1. The caller must hold a.mu.
func (a *agents) index(id string) int {
	return slices.IndexFunc(a.jobs, func(j *job) bool { return j.launch.Job.ID == id })
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// addAgentWait adds the tool that follows a job again. Canceling it leaves the job
// running, since a person may take longer than a client lets a call last.
func (s *server) addAgentWait(host *mcp.Server) {
	type arguments struct {
		Job string `json:"job" jsonschema:"the id of the job, as the tool agent gave it"`
	}
	s.add(host, &mcp.Tool{
		Name: "agent_wait", Description: "Wait for an agent that has turned to a person, until it ends or has another question.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
	}, apischema.Of(reflect.TypeFor[arguments]()), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if req.Params.RequestState != "" {
			return s.resume(ctx, req)
		}
		var given arguments
		if json.Unmarshal(req.Params.Arguments, &given) != nil || given.Job == "" {
			return nil, errors.New("agent_wait needs job, which is a string")
		}
		j, err := s.agents.find(given.Job)
		if err != nil {
			return nil, err
		}
		return s.follow(ctx, req, j, 0)
	})
}
