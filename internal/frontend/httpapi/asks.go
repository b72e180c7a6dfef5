package httpapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func listAsks(c *call) (any, error) {
	asks, err := c.Asks.List(c.Context(), "*")
	return append([]*tasks.Ask{}, asks...), err
}

// ask returns the question in the path.
func (c *call) ask() (*tasks.Ask, error) {
	ctx, cancel := context.WithTimeout(c.Context(), answerTimeout)
	defer cancel()
	asks, err := c.Asks.List(ctx, "*")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(asks, func(ask *tasks.Ask) bool { return ask.ID == c.PathValue("ask") })
	if i < 0 {
		return nil, notFound("no question %.80q waits; it may have expired, or been answered", c.PathValue("ask"))
	}
	return asks[i], nil
}

// An answer is as much of a [tasks.Answer] as a request can give.
type answer struct {
	Approve *bool  `json:"approve,omitempty" jsonschema:"Decides an approval. To another kind, true says to go on, and false to stop."`
	Always  bool   `json:"always,omitempty" jsonschema:"With an approval, allows the requests in the question's always for good."`
	ForJob  bool   `json:"for_job,omitempty" jsonschema:"With an approval, covers the same step of the job's other rows."`
	Text    string `json:"text,omitempty" jsonschema:"The answer or the code, or the reason for a denial."`
}

func notTaken(err error) error { return &failure{http.StatusConflict, "not_taken", err.Error()} }

func (c *call) whoAnswers() string {
	if c.tokenName == "" {
		return "the API or the dashboard"
	}
	return "the token " + c.tokenName
}

func answerAsk(c *call) (any, error) {
	var given answer
	if err := c.decode(&given); err != nil {
		return nil, err
	}
	ask, err := c.ask()
	if err != nil {
		return nil, err
	}
	reply := tasks.Answer{ID: ask.ID, Approve: given.Approve, Always: given.Always, ForJob: given.ForJob, Text: given.Text}
	reply.By = c.whoAnswers()
	if err := ask.Check(&reply); err != nil {
		return nil, badRequest("%v", err)
	}
	if err := c.Asks.Answer(c.Context(), ask, reply); err != nil {
		return nil, notTaken(err)
	}
	return receipt{true}, nil
}

// takeOver joins a WebSocket to a task's line, and reads nothing of what they say.
func takeOver(c *call) (any, error) {
	if !strings.EqualFold(c.Header.Get("Upgrade"), "websocket") {
		return nil, badRequest("this route is a WebSocket")
	}
	line, err := c.openLine()
	if err != nil {
		return nil, err
	}
	// A person with a seat who drops out, as by a reload, may come back. One who closes the socket has handed the page back.
	var hasHandedBack atomic.Bool
	defer func() {
		if hasHandedBack.Load() || c.URL.Query().Get("seat") == "" {
			line.HangUp()
		} else {
			line.Leave()
		}
	}()
	socket, err := websocket.Accept(c.w, c.Request, &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has checked the origin
	if err != nil {
		return nil, nil // Accept has answered
	}
	socket.SetReadLimit(store.MaxLineBytes)

	ctx, stop := context.WithCancel(c.Context())
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop()
	helpers.Go(func() {
		defer stop()
		for {
			_, input, err := socket.Read(c.Context())
			if err != nil {
				hasHandedBack.Store(websocket.CloseStatus(err) == websocket.StatusNormalClosure)
				return
			}
			_ = line.Send(input) // an outage that lasts ends the line, as silence
		}
	})
	helpers.Go(func() {
		defer stop()
		awaitSilence(ctx, socket)
	})
	err = relayScreens(ctx, line, socket)
	switch {
	case errors.Is(err, store.ErrSilent):
		_ = socket.Close(websocket.StatusGoingAway, "the worker has gone silent")
	case errors.Is(err, store.ErrHungUp):
		_ = socket.Close(websocket.StatusNormalClosure, "the task has gone on")
	case errors.Is(err, store.ErrLate) || errors.Is(err, store.ErrStopped):
		_ = socket.Close(websocket.StatusNormalClosure, err.Error())
	default: // nobody is there to be told
		_ = socket.CloseNow()
	}
	return nil, nil
}

// openLine takes over the page of the question in the path, or comes back to it.
func (c *call) openLine() (*store.Line, error) {
	seat, job, id := c.URL.Query().Get("seat"), c.URL.Query().Get("job"), c.PathValue("ask")
	areValid := tasks.ValidID(seat) && tasks.ValidID(job) && tasks.ValidID(id)
	if seat != "" && !areValid {
		return nil, badRequest("seat must be a word of up to 64 letters and digits, and come with the question's job")
	}
	ask, err := c.ask()
	var line *store.Line
	switch {
	case err == nil:
		line, err = c.Asks.TakeOver(c.Context(), ask, seat)
	case seat != "":
		line, err = c.Asks.Rejoin(c.Context(), &tasks.Ask{Job: job, ID: id}, seat)
	default:
		return nil, err
	}
	if err != nil {
		return nil, notTaken(err)
	}
	return line, nil
}

// awaitSilence returns once the person's browser has stopped answering. The line
// says that they are there for as long as it is open, and a still page writes nothing that could fail.
func awaitSilence(ctx context.Context, socket *websocket.Conn) {
	for err := error(nil); err == nil; {
		err = stopwatch.Sleep(ctx, time.Second)
		if err == nil {
			waiting, cancel := context.WithTimeout(ctx, store.LineSilence)
			err = socket.Ping(waiting)
			cancel()
		}
	}
}

func relayScreens(ctx context.Context, line *store.Line, socket *websocket.Conn) error {
	for {
		screen, err := line.ReceiveLatest(ctx)
		if err != nil {
			return err
		}
		writing, cancel := context.WithTimeout(ctx, writeTimeout)
		err = socket.Write(writing, websocket.MessageText, screen)
		cancel()
		if err != nil {
			return err
		}
	}
}
