package llm_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/mock"
)

type view = []*llm.Message

func said(role llm.Role, content string) *llm.Message {
	return &llm.Message{Role: role, Content: content}
}

func saidOn(date, content string) *llm.Message {
	return &llm.Message{Role: llm.User, Content: content, Date: date}
}

func replyOn(date string) *llm.Message {
	return &llm.Message{Role: llm.Assistant, Content: "r", Date: date}
}

// render renders a valid view, and checks the request's shape and count.
func render(t *testing.T, v view, note string) llm.Prompt {
	t.Helper()
	counter := llm.DefaultCounter()
	p, err := counter.Draft().Add(v...).Finish("", note, nil)
	if err == nil {
		err = mock.Check(llm.Request{Messages: p.Messages()})
	}
	if err != nil {
		t.Fatal(err)
	}
	if want := counter.Request(p.Messages(), nil); p.Tokens != want {
		t.Fatalf("counted %d tokens, want %d", p.Tokens, want)
	}
	return p
}

func outline(p llm.Prompt) string {
	var lines []string
	for _, m := range p.Messages() {
		lines = append(lines, string(m.Role[:1])+m.Name+":"+strings.ReplaceAll(m.Content, "\n\n", "+"))
	}
	return strings.Join(lines, " ")
}

func TestRenderGivesThePortableShape(t *testing.T) {
	const more = "u:(The conversation continues.)"
	call := llm.ToolCall{ID: "c", Name: "f"}
	u, a, result := said(llm.User, "q"), said(llm.Assistant, "r"), call.Result("out")
	calling := &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}}
	ann, bob := &llm.Message{Role: llm.User, Name: "ann", Content: "x"}, &llm.Message{Role: llm.User, Name: "bob", Content: "y"}
	summary := &llm.Message{Role: llm.User, Kind: llm.Summary, Instruction: "Summary:", Content: "s"}
	for name, test := range map[string]struct {
		view       view
		note, want string
	}{
		"nothing":              {nil, "", more},
		"neighbours":           {view{u, u, a, a, u}, "", "u:q+q a:r+r u:q"},
		"assistant first":      {view{a, u}, "", more + " a:r u:q"},
		"assistant last":       {view{u, a}, "", "u:q a:r " + more},
		"user after a result":  {view{u, calling, result, u}, "", "u:q a: t:out a:(Done.) u:q"},
		"text before a call":   {view{u, a, calling, result}, "", "u:q a:r t:out"},
		"late system message":  {view{u, a, said(llm.System, "s"), u}, "", "u:q a:r u:s+q"},
		"blank content":        {view{said(llm.User, " "), calling, call.Result("")}, "", "u:(empty) a: t:(empty)"},
		"note on a question":   {view{ann}, "[n]", "uann:x+[n]"},
		"note on a result":     {view{u, calling, result}, "[n]", "u:q a: t:out+[n]"},
		"note after a reply":   {view{u, a}, "[n]", "u:q a:r " + more + "+[n]"},
		"one name":             {view{ann, ann}, "", "uann:x+x"},
		"two names":            {view{ann, bob}, "", "u:x+y"},
		"dates as they change": {view{saidOn("May", "1"), a, saidOn("May", "2"), saidOn("June", "3")}, "", "u:[Date: May]+1 a:r u:2+[Date: June]+3"},
		"date of a reply":      {view{saidOn("May", "1"), replyOn("June"), replyOn("July")}, "", "u:[Date: May]+1+[Date: June] a:r u:[Date: July] a:r " + more},
		"date after a result":  {view{u, calling, result, replyOn("May"), u}, "", "u:q a: t:out a:[Date: May]+r u:q"},
		"date after a summary": {view{saidOn("May", "1"), summary, saidOn("May", "2")}, "", "u:[Date: May]+1+Summary:+s+[Date: May]+2"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outline(render(t, test.view, test.note)); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			var laid []string
			for _, piece := range llm.Layout(test.view, test.note) {
				if !piece.Joined {
					laid = append(laid, "")
				}
				laid[len(laid)-1] = llm.Paragraphs(laid[len(laid)-1], piece.Content)
			}
			same := func(text string, m *llm.Message) bool { return text == m.Content }
			if !slices.EqualFunc(laid, render(t, test.view, test.note).Chain.From(0), same) {
				t.Errorf("the layout differs: %q", laid)
			}
		})
	}
}

func TestRenderMakesCallsPortableAndLeavesTheViewAlone(t *testing.T) {
	calls := []llm.ToolCall{{ID: "abcDEF123", Name: "f"}, {ID: "call_1234", Name: "f"}}
	v := view{said(llm.User, "q"), {Role: llm.Assistant, Calls: calls}, calls[1].Result("2"), calls[0].Result("1")}
	got := render(t, v, "[n]").Messages()[1].Calls
	if got[0].ID != "abcDEF123" || got[1].ID == "call_1234" || got[0].Arguments != "{}" {
		t.Errorf("the calls became %v", got)
	}
	if calls[1].ID != "call_1234" || calls[0].Arguments != "" || v[3].Content != "1" {
		t.Error("rendering changed the view's messages")
	}
}

func TestRenderRefusesPartedCalls(t *testing.T) {
	one, two := llm.ToolCall{ID: "one"}, llm.ToolCall{ID: "two"}
	calling := &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{one, two}}
	for want, v := range map[string]view{
		`call "two" has no result`:   {calling, one.Result("")},
		`call "one" has no result`:   {calling, said(llm.User, "q"), one.Result(""), two.Result("")},
		`call "one" does not follow`: {one.Result("")},
		`call "two" does not follow`: {calling, two.Result(""), two.Result(""), one.Result("")},
	} {
		p, err := llm.DefaultCounter().Draft().Add(v...).Finish("", "", nil)
		if err == nil || !strings.Contains(err.Error(), want) || p.Tokens == 0 {
			t.Errorf("got %v and %d tokens, want %q and a count", err, p.Tokens, want)
		}
	}
}

func TestDraftIsAValueAndRequestsShareTheirBeginning(t *testing.T) {
	base := llm.DefaultCounter().Draft().Add(said(llm.User, "q"), said(llm.Assistant, "r"), said(llm.User, "1"))
	joined, _ := base.Add(said(llm.User, "2")).Finish("", "[n]", nil)
	longer, _ := base.Add(said(llm.Assistant, "r"), said(llm.User, "2")).Finish("", "", nil)
	alone, _ := base.Finish("S", "", nil)
	if got := outline(alone); got != "s:S u:q a:r u:1" {
		t.Errorf("the draft became %s", got)
	}
	if a, b := alone.Chain.Shared(joined.Chain), alone.Chain.Shared(longer.Chain); a != 2 || b != 3 {
		t.Errorf("shared %d and %d messages, want 2 and 3", a, b)
	}
}

func TestAnyValidViewIsPortableAndLosesNoText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var v view
		text := func() string { return []string{"", "<" + strconv.Itoa(len(v)) + ">"}[min(1, r.IntN(5))] }
		for range r.IntN(8) {
			m := said([]llm.Role{llm.User, llm.Assistant, llm.System}[r.IntN(3)], text())
			m.Date, v = []string{"", "May", "June"}[r.IntN(3)], append(v, m)
			for n := r.IntN(3); m.Role == llm.Assistant && n > 0; n-- {
				call := llm.ToolCall{ID: strconv.Itoa(len(v)), Name: "f"}
				m.Calls, v = append(m.Calls, call), append(v, call.Result(text()))
			}
		}
		rest := outline(render(t, v, text()))
		for _, m := range v {
			var found bool
			if _, rest, found = strings.Cut(rest, m.Content); !found {
				t.Fatalf("%s is missing or out of order", m.Content)
			}
		}
	}
}

func TestJoinedMessagesCountAsTheirWholeText(t *testing.T) {
	parts := []string{"\n", "\n\n", "\r\n", " ", "  ", "\t", "/", "- ", ".", "word", "Word", "'s", "12", "3456", "é", "서울", "}", strings.Repeat("long ", 60)}
	rapid.Check(t, func(t *rapid.T) {
		c, _ := llm.CounterFor(rapid.SampledFrom(llm.Encodings).Draw(t, "encoding"))
		var view []*llm.Message
		for range rapid.IntRange(2, 8).Draw(t, "messages") {
			view = append(view, &llm.Message{
				Role:    rapid.SampledFrom([]llm.Role{llm.User, llm.User, llm.Assistant}).Draw(t, "role"),
				Content: strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 6).Draw(t, "text"), ""),
				Name:    rapid.SampledFrom([]string{"", "ann"}).Draw(t, "name"),
				Images:  rapid.IntRange(0, 1).Draw(t, "images"),
			})
		}
		single := c.Draft()
		for _, m := range view {
			single = single.Add(m)
		}
		want, _ := single.Finish("", "a note", nil)
		got, _ := c.Draft().Add(view...).Finish("", "a note", nil)
		if whole := c.Request(got.Messages(), nil); got.Tokens != whole || want.Tokens != whole || !reflect.DeepEqual(got.Messages(), want.Messages()) {
			t.Fatalf("%d tokens added together, %d one by one, and %d in the text", got.Tokens, want.Tokens, whole)
		}
	})
}

func TestACachedRenderingEqualsANewOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var all view
		for i := range 30 {
			m := &llm.Message{
				Role: []llm.Role{llm.User, llm.Assistant, llm.System}[r.IntN(3)], Content: []string{"", "text " + strconv.Itoa(i)}[min(1, r.IntN(9))],
				Date: []string{"", "", "May 1", "May 2"}[r.IntN(4)], Kind: []llm.Kind{"", "", "", llm.Summary}[r.IntN(4)],
			}
			if all = append(all, m); m.Role == llm.Assistant && r.IntN(2) == 0 {
				m.Calls, m.Reasoning = []llm.ToolCall{{ID: strconv.Itoa(i), Name: "read"}}, &llm.Reasoning{Text: "why"}
				all = append(all, m.Calls[0].Result("a result"))
			}
		}
		cache, empty := llm.RenderCache{}, llm.DefaultCounter().Draft()
		for range 10 {
			some := slices.DeleteFunc(slices.Clone(all), func(*llm.Message) bool { return r.IntN(8) == 0 })
			if got, want := cache.Add(empty, some), empty.Add(some...); !reflect.DeepEqual(got, want) {
				t.Fatalf("the renderings of %d messages differ", len(some))
			}
		}
	})
}
