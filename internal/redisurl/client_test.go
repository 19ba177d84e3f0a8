package redisurl_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/gomodule/redigo/redis"

	"ctxbench/datasets/redischat/redistest"
	"ctxbench/internal/redisurl"
)

func connect(t *testing.T, url string) *redisurl.Client {
	t.Helper()
	address, err := redisurl.Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	c := address.Client()
	t.Cleanup(func() { c.Close() })
	return c
}

func TestAURLsOptionsReachTheServer(t *testing.T) {
	s := redistest.Start(t)
	t.Setenv(redisurl.PasswordEnv, "which this server does not need")
	info, err := redis.String(connect(t, "redis://"+s.Host+"?db=3&client_name=ours&read_timeout=9&dial_timeout=1m").Do(t.Context(), "CLIENT", "INFO"))
	if err != nil || !strings.Contains(info, " db=3 ") || !strings.Contains(info, " name=ours ") {
		t.Errorf("got %q and %v", info, err)
	}
}

func TestAClientOutlivesAllItsConnections(t *testing.T) {
	s := redistest.Start(t)
	c := connect(t, "redis://"+s.Host+"?max_retries=1")
	var busy sync.WaitGroup
	for range 8 {
		busy.Go(func() { _, _ = c.Do(t.Context(), "BLPOP", "nothing", 0.3) })
	}
	busy.Wait()
	s.Must("client", "kill", "type", "normal")
	if _, err := c.Do(t.Context(), "PING"); err != nil {
		t.Error(err)
	}
}
