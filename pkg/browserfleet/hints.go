package browserfleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// maxHints is the most nodes that a frame's script is told of for one snapshot,
// at a round trip each. The next snapshot goes on from there.
const maxHints = 1000

// maxClosedRoots takes the place of maxHints for a page that has more closed shadow roots, whose text would be missing.
const maxClosedRoots = 20_000

// hints maps what js/hints.js is told, a kind and a node's id, to that node.
type hints map[string]proto.DOMBackendNodeID

func (h hints) add(kind string, node proto.DOMBackendNodeID) { h[fmt.Sprint(kind, " ", node)] = node }

// giveHints tells a frame's script what only DevTools can see. DOMSnapshot would
// tell it all in one call, but that also reads password fields.
func (s *Session) giveHints(ctx context.Context, f *frame) error {
	return s.give(ctx, f, hints.addListeners, hints.addClosedRoots)
}

// giveClosedRoots is giveHints without the listeners.
func (s *Session) giveClosedRoots(ctx context.Context, f *frame) error {
	return s.give(ctx, f, hints.addClosedRoots)
}

func (s *Session) give(ctx context.Context, f *frame, finders ...func(hints, client, proto.RuntimeRemoteObjectID) error) error {
	c, found := s.client(ctx, f.session), hints{}
	document, err := s.node(ctx, f, "")
	if err != nil {
		return err
	}
	for _, find := range finders {
		if err := find(found, c, document); err != nil {
			return err
		}
	}
	if len(found) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(found))
	slices.Reverse(names) // so that shadow roots, which hide the most, come first
	if err := s.call(ctx, f, &names, "newHints", names); err != nil || len(names) == 0 {
		return err
	}

	const objectGroup = "hints" // which keeps the nodes alive
	defer c.post(proto.RuntimeReleaseObjectGroup{ObjectGroup: objectGroup})
	world, err := worldOf(c, f.id)
	if err != nil {
		return err
	}
	roots := strings.Count(strings.Join(names, " "), "shadow")
	names = names[:min(len(names), max(maxHints, min(roots, maxClosedRoots)))]
	args := []any{names}
	for _, name := range names {
		var arg any // stays null for a node that has gone, or is another frame's
		node, err := proto.DOMResolveNode{BackendNodeID: found[name], ExecutionContextID: world, ObjectGroup: objectGroup}.Call(c)
		if err == nil && node.Object.ObjectID != "" {
			arg = &proto.RuntimeCallArgument{ObjectID: node.Object.ObjectID}
		}
		args = append(args, arg)
	}
	return s.call(ctx, f, nil, "takeHints", args...)
}

func (h hints) addListeners(c client, document proto.RuntimeRemoteObjectID) error {
	// Asked from our world, this mixes up the two worlds' handles on nodes, and the page later crashes.
	described, err := proto.DOMDescribeNode{ObjectID: document}.Call(c)
	if err != nil {
		return err
	}
	own, err := proto.DOMResolveNode{BackendNodeID: described.Node.BackendNodeID}.Call(c)
	if err != nil {
		return err
	}
	reply, err := proto.DOMDebuggerGetEventListeners{ObjectID: own.Object.ObjectID, Depth: new(-1), Pierce: true}.Call(c)
	if err != nil {
		return err
	}
	for _, listener := range reply.Listeners {
		switch listener.Type {
		case "click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup":
			h.add("press", listener.BackendNodeID)
		case "mouseenter", "mouseover":
			h.add("hover", listener.BackendNodeID)
		case "mousemove", "pointermove":
			h.add("move", listener.BackendNodeID)
		case "drop", "wheel":
			h.add(listener.Type, listener.BackendNodeID)
		}
	}
	return nil
}

// A treeNode is what we read of a node in DevTools' copy of a document.
type treeNode struct {
	BackendNodeID         proto.DOMBackendNodeID
	ShadowRootType        string
	Children, ShadowRoots []treeNode
}

func (h hints) addClosedRoots(c client, document proto.RuntimeRemoteObjectID) error {
	// The markup costs far less than the tree, and few pages have such a root.
	var markup struct{ OuterHTML string }
	err := c.ask("DOM.getOuterHTML", map[string]any{"objectId": document, "includeShadowDOM": true}, &markup)
	if err != nil || !strings.Contains(markup.OuterHTML, `shadowrootmode="closed"`) {
		return err
	}
	var tree struct{ Node treeNode }
	if err := c.ask("DOM.describeNode", proto.DOMDescribeNode{ObjectID: document, Depth: new(-1), Pierce: true}, &tree); err != nil {
		return err
	}
	for queue := []treeNode{tree.Node}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		queue = append(append(queue, node.Children...), node.ShadowRoots...)
		if node.ShadowRootType == "closed" {
			h.add("shadow", node.BackendNodeID)
		}
	}
	return nil
}
