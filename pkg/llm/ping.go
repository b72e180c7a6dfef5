package llm

import "context"

// Available reports whether a model takes calls just now. It makes one attempt
// at a tiny one, which tells an outage from a request that the server chokes on.
func (c *Client) Available(ctx context.Context, model string) bool {
	req := Request{Model: c.Model(model), Messages: []Message{{Role: RoleUser, Text: "URL: about:blank\n\nAnswer with the word OK."}}}
	_, failure := c.attempt(ctx, req, c.dialect(req.Model))
	return failure == nil || failure.Kind != KindUnavailable
}
