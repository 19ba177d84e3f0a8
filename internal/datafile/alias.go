package datafile

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// nodeSize is the approximate size of a node in bytes, without its text.
const nodeSize = 64

// A resolver makes values of one file's YAML, and enforces the limits. An alias
// shares its target's content, so it detects an alias bomb without expanding it.
type resolver struct {
	path    string
	anchors map[*yaml.Node]resolved // of the anchors that are fully resolved
	aliased int
}

// A resolved is a value, with its size and depth when its aliases are expanded.
type resolved struct {
	value
	size, depth int
}

// kinds are by YAML's tag. Any other single value is text.
var kinds = map[string]kind{"!!null": nullKind, "!!bool": boolKind, "!!int": numberKind, "!!float": numberKind, "!!merge": mergeKind}

// resolve returns the value of n, which is nested in that many lists and mappings.
func (r *resolver) resolve(n *yaml.Node, within int) (resolved, error) {
	v, own := value{raw: n.Value, yaml: n, line: int32(n.Line), kind: kinds[n.ShortTag()]}, 0
	switch n.Kind {
	case yaml.SequenceNode:
		v.kind, own = listKind, 1
	case yaml.MappingNode:
		v.kind, own = mappingKind, 1
	}
	switch {
	case n.Style&yaml.TaggedStyle != 0 && len(n.Tag) > 1 && !strings.HasPrefix(n.ShortTag(), "!!"):
		return resolved{}, errorAt(r.path, n.Line, "YAML reads %s as a tag; quote text that starts with !", n.Tag)
	case len(n.Value) > MaxText:
		return resolved{}, tooLong(r.path, n.Line)
	case within+own > maxDepth:
		return resolved{}, tooDeep(r.path, n.Line)
	}
	total := resolved{v, nodeSize + len(n.Value), own}
	for _, child := range n.Content {
		measure := r.resolve
		if child.Kind == yaml.AliasNode {
			measure = r.follow
		}
		e, err := measure(child, within+own)
		if err != nil {
			return resolved{}, err
		}
		total.content, total.size, total.depth = append(total.content, e.value), total.size+e.size, max(total.depth, own+e.depth)
	}
	if n.Anchor != "" {
		r.anchors[n] = total
	}
	return total, nil
}

func (r *resolver) follow(alias *yaml.Node, within int) (resolved, error) {
	e, finished := r.anchors[alias.Alias]
	r.aliased += e.size
	switch {
	case !finished:
		return resolved{}, errorAt(r.path, alias.Line, "the alias *%s is inside the value that it names; remove it", alias.Value)
	case r.aliased > maxAliased:
		return resolved{}, errorAt(r.path, alias.Line, "aliases add more than %d MB to this file; use fewer", maxAliased>>20)
	case within+e.depth > maxDepth:
		return resolved{}, tooDeep(r.path, alias.Line)
	}
	return e, nil
}
