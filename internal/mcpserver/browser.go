package mcpserver

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/pilot"
	"github.com/trawlfleet/trawl/internal/wire"
)

func (s *server) addBrowserTools(host *mcp.Server, browser *pilot.Pilot) {
	for _, command := range pilot.Commands() {
		if command.Name == "eval" && !s.Eval {
			continue
		}
		schema := wire.Of(command.Type())
		for _, property := range schema.Properties {
			wire.WithoutNull(property)
		}
		s.add(host, &mcp.Tool{
			Name: "browser_" + command.Name, Description: command.Help + ".", InputSchema: schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: command.Effect == pilot.Looks, DestructiveHint: new(command.Effect == pilot.Acts)},
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			action, err := command.Parse(req.Params.Arguments)
			if err != nil {
				return nil, err
			}
			defer reportProgress(ctx, req, func() progress { return progress{message: "waiting for the page"} })()
			reply, err := browser.Do(ctx, action)
			if err != nil {
				return nil, err
			}
			result := s.outputs.first(output{text: reply.Text})
			if reply.Image != nil {
				result.Content = append(result.Content, picture(reply.Image))
			}
			return result, nil
		})
	}
}

// picture leaves out what models' providers refuse, since the text says where it is.
func picture(data []byte) mcp.Content {
	const most = 3 << 20
	if len(data) > most {
		return &mcp.TextContent{Text: "The picture is too large to show."}
	}
	return &mcp.ImageContent{Data: data, MIMEType: http.DetectContentType(data)}
}
