package httpapi

import (
	"cmp"
	"net/http"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func deliveryRoutes() []route {
	const path = "/v1/jobs/{id}/deliveries"
	return []route{{
		method: http.MethodGet, path: path, name: "listDeliveries", handle: listDeliveries,
		about:  "List how far a job's results have come to each of its destinations.",
		status: http.StatusOK, gives: []tasks.Delivery{},
	}, {
		method: http.MethodPost, path: path, name: "deliverJob", handle: deliver, needs: apitoken.Submit, alsoNeeds: apitoken.Read,
		about: "Send a job's results to some destinations. With none, try the pending deliveries at once, " +
			"or if none is pending, send the results again to the job's own.",
		takes: redelivery{}, maxBody: smallBody, status: http.StatusAccepted, gives: []tasks.Delivery{},
	}, {
		method: http.MethodDelete, path: path, name: "cancelDeliveries", handle: cancelDeliveries, needs: apitoken.Submit,
		about: "Give up a job's pending deliveries.", query: map[string]string{"to": "Only those to this destination."},
		status: http.StatusOK, gives: []tasks.Delivery{},
	}}
}

type redelivery struct {
	Deliver tasks.Destinations `json:"deliver,omitempty"`
}

func listDeliveries(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	err = c.Deliveries.Report(c.Context(), summary)
	return append([]tasks.Delivery{}, summary.Deliveries...), err
}

func deliver(c *call) (any, error) {
	var asked redelivery
	if err := c.decode(&asked); err != nil {
		return nil, err
	}
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	orders, err := delivery.Order(c.Context(), c.Store, summary.Job, asked.Deliver)
	if err != nil {
		return nil, err
	}
	if refusal, err := delivery.AwaitCheck(c.Context(), c.Store, orders); refusal != nil || err != nil {
		return nil, cmp.Or(err, refusal)
	}
	return listDeliveries(c)
}

func cancelDeliveries(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	canceled, err := delivery.Cancel(c.Context(), c.Store, summary.Job, c.URL.Query()["to"]...)
	if err != nil {
		return nil, err
	}
	if len(canceled) == 0 {
		return nil, notFound("the job %s has no such delivery pending", summary.Job)
	}
	return listDeliveries(c)
}
