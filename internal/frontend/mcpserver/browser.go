package mcpserver

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/jpeg" // so that the size of a picture can be read
	_ "image/png"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/internal/frontend/browsercmd"
)

func (s *server) addBrowserTools(host *mcp.Server, browser *browsercmd.Driver) {
	for _, command := range browsercmd.Commands() {
		if command.Name == "eval" && !s.Eval {
			continue
		}
		s.add(host, &mcp.Tool{
			Name: "browser_" + command.Name, Description: command.Help + ".",
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint:    command.Effect == browsercmd.Looks,
				DestructiveHint: new(command.Effect == browsercmd.Acts),
			},
		}, apischema.Of(command.Type()), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			action, err := command.Parse(req.Params.Arguments)
			if err != nil {
				return nil, err
			}
			if err := s.checkBrowserTrust(action); err != nil {
				return nil, err
			}
			defer reportProgress(ctx, req, func(context.Context) progress { return progress{message: "waiting for the page"} })()
			reply, err := browser.Do(ctx, action)
			if err != nil {
				return nil, err
			}
			out := output{text: reply.Text}
			if len(out.text) > maxOutputBytes {
				out = output{
					head: fmt.Sprintf("Only the first %d MiB follow.", maxOutputBytes>>20),
					text: strings.Clone(out.text[:maxOutputBytes]),
				}
			}
			shown := picture(reply.Image)
			if reply.Image != nil && shown == nil {
				out.head = "The picture is too large to show; scroll, and take it in parts. It is saved at:"
			}
			result := s.outputs.first(out)
			if shown != nil {
				result.Content = append(result.Content, shown)
			}
			return result, nil
		})
	}
}

// picture returns an image as content, or nil if it is unreadable or too large for models' providers.
// They would refuse the rest of the conversation with it.
func picture(data []byte) mcp.Content {
	const mostBytes, mostPixels = 3 << 20, 8000
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || len(data) > mostBytes || max(size.Width, size.Height) > mostPixels {
		return nil
	}
	return &mcp.ImageContent{Data: data, MIMEType: "image/" + format}
}
