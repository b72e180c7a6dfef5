package httpapi

import (
	"cmp"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The routes for what an agent leaves beside its result.

// getFile sends a download as plain bytes. With the site's own content type, a browser might run it in the dashboard's origin.
func getFile(c *call) (any, error) {
	r, err := c.result()
	if err != nil {
		return nil, err
	}
	name := c.PathValue("name")
	i := slices.IndexFunc(r.Files, func(f tasks.File) bool { return f.Name == name || f.SHA256 == name })
	if i < 0 {
		return nil, notFound("the result has no file whose name or sha256 is %.200q", name)
	}
	data, err := c.Files.Read(c.Context(), r.Files[i])
	if err != nil {
		return nil, err
	}
	c.attach(r.Files[i].Name)
	c.send("application/octet-stream", data)
	return nil, nil
}

func listSteps(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	task := c.URL.Query().Get("task")
	if task != "" && !tasks.ValidID(task) {
		return nil, badRequest("%.80q is no task's id", task)
	}
	steps, err := c.Traces.List(c.Context(), summary.Job, cmp.Or(task, "*"))
	return append([]*tasks.TraceStep{}, steps...), err
}

func getScreenshot(c *call) (any, error) {
	jpeg, err := c.Files.PictureOf(c.Context(), c.PathValue("id"), c.URL.Query().Get("object"))
	if err != nil {
		return nil, err
	}
	if jpeg == nil {
		return nil, notFound("the job has no such screenshot")
	}
	c.w.Header().Set("Cache-Control", "private, max-age=3600") // an object never changes
	c.send("image/jpeg", jpeg)
	return nil, nil
}
