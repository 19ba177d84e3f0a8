package proxy_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/chat"
	"ctxbench/agents/llm/provider"
	"ctxbench/agents/llm/transport"
	"ctxbench/agents/llm/wire"
	"ctxbench/agents/proxy"
	"ctxbench/internal/plainjson"
	"ctxbench/results"
	"ctxbench/results/record"
	"ctxbench/strategies/strategytest"
)

const talks, talkSteps = 200, 4

var (
	talkTag  = regexp.MustCompile(`talk (\d+) step \d+`)
	talkAPIs = []struct {
		api        provider.API
		path, list string
	}{{provider.Chat, "/chat/completions", "messages"}, {provider.Responses, "/responses", "input"}, {provider.Messages, "/messages", "messages"}}
)

func TestConcurrentConversationsEachGetTheirOwnReplies(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, run := t.TempDir(), &results.Run{}
	check(results.Create(dir, run))
	recording, err := record.Create(dir, run, record.Options{Strategy: "window"})
	check(err)
	window, _, err := strategytest.Open("window")
	check(err)
	server := httptest.NewServer(echoTags(t))
	defer server.Close()
	client, err := transport.New(transport.Config{BaseURL: server.URL + "/v1"}, chat.Path)
	check(err)
	p, err := proxy.Start(proxy.Config{
		Backend: proxy.Upstream{OpenAI: client, Anthropic: client}, Recorder: recording, Counter: llm.DefaultCounter(), Logf: t.Errorf,
		Strategy: window, Budget: 200, Model: func(provider.API, string) (*proxy.Model, error) { return &proxy.Model{}, nil },
		Memory: 500_000, // so that sessions are dropped meanwhile
	})
	check(err)
	group, ctx := errgroup.WithContext(t.Context())
	for i := range talks {
		group.Go(func() error { return playTalk(ctx, p.URL, i) })
	}
	failure := group.Wait()
	http.DefaultClient.CloseIdleConnections()
	check(p.Stop(t.Context()))
	check(failure)
	check(recording.Close(record.Outcome{}))

	if s := p.Stats(); s.Requests != talks*talkSteps || s.Failed > 0 || s.Edited < talks || s.TokensSent >= s.TokensReceived {
		t.Errorf("%+v", s)
	}
	if run.Scenarios() != talks {
		t.Errorf("%d conversations were recorded", run.Scenarios())
	}
}

// echoTags replies with a request's last tag. It answers none until every conversation has a request in flight.
func echoTags(t *testing.T) http.Handler {
	var arrived atomic.Int64
	all, mux := make(chan struct{}), http.NewServeMux()
	for _, a := range talkAPIs {
		mux.HandleFunc("/v1"+a.path, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if arrived.Add(1) == talks {
				close(all)
			}
			select {
			case <-all:
			case <-r.Context().Done():
				return
			}
			tags := talkTag.FindAllStringSubmatch(string(body), -1)
			for _, tag := range tags {
				if tag[1] != tags[0][1] {
					t.Errorf("a request mixes conversations: %s", body)
				}
			}
			reply := wire.Encode(a.api, chat.Completion{ID: tags[len(tags)-1][0], Reply: llm.Reply{Content: tags[len(tags)-1][0]}})
			if strings.Contains(string(body), `"stream":true`) {
				w.Header().Set("Content-Type", "text/event-stream")
				reply = wire.Events(a.api, reply, false)
			}
			_, _ = w.Write(reply)
		})
	}
	return mux
}

func playTalk(ctx context.Context, url string, talk int) error {
	a := talkAPIs[talk%len(talkAPIs)]
	var history []map[string]string
	for step := range talkSteps {
		tag := fmt.Sprintf("talk %d step %d", talk, step)
		history = append(history, map[string]string{"role": "user", "content": tag + strings.Repeat(" and so on", 20)})
		body := plainjson.Text(map[string]any{"model": "m", "stream": talk%2 == 0, a.list: history})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+a.path, strings.NewReader(body))
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		reply, err := io.ReadAll(response.Body)
		if _ = response.Body.Close(); err != nil || response.StatusCode != http.StatusOK || talkTag.FindString(string(reply)) != tag {
			return fmt.Errorf("%s got %s (%w)", tag, reply, err)
		}
		history = append(history, map[string]string{"role": "assistant", "content": tag})
	}
	return nil
}
