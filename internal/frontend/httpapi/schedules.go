package httpapi

import (
	"errors"
	"net/http"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func scheduleRoutes() []route {
	const path = "/v1/schedules/{name}"
	return []route{{
		method: http.MethodGet, path: "/v1/schedules", name: "listSchedules",
		handle: func(c *call) (any, error) { return schedules.List(c.Context(), c.Store) },
		about:  "List the schedules, each with only its latest run. To add or change one, submit a job with a name and a schedule.",
		status: http.StatusOK, gives: []tasks.Schedule{},
	}, {
		method: http.MethodGet, path: path, name: "getSchedule", handle: carryOut(schedules.Show),
		about: "Get a schedule, with its latest 100 runs.", status: http.StatusOK, gives: tasks.Schedule{},
	}, {
		method: http.MethodGet, path: path + "/history", name: "getHistory", handle: getHistory,
		about:  "Get one page's data in each run of a schedule that has not expired, oldest first.",
		query:  map[string]string{"job": "A run that has the page.", "task": "The page's task in that run."},
		status: http.StatusOK, gives: []schedules.Reading{},
	}, {
		method: http.MethodDelete, path: path, name: "removeSchedule", handle: carryOut(schedules.Remove), needs: apitoken.Submit,
		about: "Remove a schedule. Its runs expire as other jobs do.", status: http.StatusOK, gives: tasks.Schedule{},
	}, {
		method: http.MethodPost, path: path + "/pause", name: "pauseSchedule", handle: carryOut(schedules.Pause), needs: apitoken.Submit,
		maxBody: smallBody,
		about:   "Start no more runs. One that is going goes on.", status: http.StatusOK, gives: tasks.Schedule{},
	}, {
		method: http.MethodPost, path: path + "/resume", name: "resumeSchedule", handle: carryOut(schedules.Resume), needs: apitoken.Submit,
		maxBody: smallBody,
		about:   "Undo a pause, from the next tick.", status: http.StatusOK, gives: tasks.Schedule{},
	}, {
		method: http.MethodPost, path: path + "/run", name: "runSchedule", handle: carryOut(schedules.RunNow), needs: apitoken.Submit,
		maxBody: smallBody,
		about:   "Start a run now, which is the first of the schedule's runs. The status is 409 if one is going.",
		status:  http.StatusAccepted, gives: tasks.Schedule{},
	}}
}

func carryOut(order schedules.Order) func(*call) (any, error) {
	return func(c *call) (any, error) {
		schedule, err := order(c.Context(), c.Store, c.PathValue("name"))
		switch {
		case errors.Is(err, store.ErrNoSchedule):
			return nil, notFound("there is no schedule %.80q", c.PathValue("name"))
		case errors.Is(err, schedules.ErrStillRunning):
			return nil, &failure{http.StatusConflict, "still_running", err.Error()}
		}
		return schedule, err
	}
}

func getHistory(c *call) (any, error) {
	query := c.URL.Query()
	page, err := c.Results.Get(c.Context(), query.Get("job"), query.Get("task"))
	if err != nil {
		return nil, err
	}
	if page == nil {
		return nil, notFound("the job %.80q has no result for the task %.80q", query.Get("job"), query.Get("task"))
	}
	history, err := schedules.History(c.Context(), c.Store, c.PathValue("name"), page)
	if errors.Is(err, store.ErrNoSchedule) {
		return nil, notFound("there is no schedule %.80q", c.PathValue("name"))
	}
	return history, err
}
