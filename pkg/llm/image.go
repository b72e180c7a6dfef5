package llm

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strings"
)

var urlLine = regexp.MustCompile(`(?m)^URL: .*$`)

// placeImages moves the image of a tool's reply, where Chat takes none, to a
// user message. That follows all the replies of the turn, as nothing may come
// between them, and names the page again, as the last message must.
func placeImages(messages []Message, d dialect) []Message {
	var out []Message
	var waiting [][]byte
	var page string
	for i, m := range messages {
		if d.has(noImages) {
			m.Image = nil
		}
		if m.Role == RoleTool {
			page = cmp.Or(urlLine.FindString(m.Text), page)
			if len(m.Image) > 0 {
				waiting, m.Image = append(waiting, m.Image), nil
			}
		}
		out = append(out, m)
		if i+1 == len(messages) || messages[i+1].Role != RoleTool {
			for _, image := range waiting {
				out = append(out, Message{Role: RoleUser, Text: strings.TrimSpace("Screenshot:\n" + page), Image: image})
			}
			waiting, page = nil, ""
		}
	}
	return out
}

func dataURL(jpeg []byte) string {
	return "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(jpeg)
}
