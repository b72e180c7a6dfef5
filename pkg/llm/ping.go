package llm

import "context"

// Ping makes one attempt at a tiny call, and returns its failure, or nil. That
// tells a fault of the model or the account from a fault of one request.
func (c *Client) Ping(ctx context.Context, model string) *Error {
	req := pingRequest(c.Model(model))
	_, failure := c.attempt(ctx, req, c.dialect(req.Model))
	return failure
}

// Available reports whether a model takes calls just now, going by [Client.Ping].
func (c *Client) Available(ctx context.Context, model string) bool {
	failure := c.Ping(ctx, model)
	return failure == nil || failure.Kind != KindUnavailable
}

func pingRequest(model string) Request {
	return Request{Model: model, Messages: []Message{{Role: RoleUser, Text: "URL: about:blank\n\nAnswer with the word OK."}}}
}
