package llm

import (
	"encoding/base64"
	"regexp"
	"strings"
)

var urlLine = regexp.MustCompile(`(?m)^URL: .*$`)

// placeImages moves the image of a tool's reply, where Chat takes none, to a
// user message. That follows all the replies of the turn, as nothing may come
// between them, and names the page again, as the last message must.
func placeImages(messages []Message, d dialect) []Message {
	var out, waiting []Message
	for i, m := range messages {
		if m.Role == ToolReply && len(m.Image) > 0 && !d.has(noImages) {
			caption := strings.TrimSpace("Screenshot:\n" + urlLine.FindString(m.Text))
			waiting = append(waiting, Message{Role: User, Text: caption, Image: m.Image})
		}
		if m.Role != User || d.has(noImages) {
			m.Image = nil
		}
		out = append(out, m)
		if i+1 == len(messages) || messages[i+1].Role != ToolReply {
			out, waiting = append(out, waiting...), nil
		}
	}
	return out
}

func dataURL(jpeg []byte) string {
	return "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(jpeg)
}
