package redisurl_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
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

func TestAUserThatMayNotNameItselfStillConnects(t *testing.T) {
	s := redistest.Start(t)
	s.Must("acl", "setuser", "narrow", "on", ">"+redistest.Password, "+scan")
	if _, _, err := connect(t, "redis://narrow:"+redistest.Password+"@"+s.Host+"?client_name=ours").Scan(t.Context(), "0", "*"); err != nil {
		t.Error(err)
	}
}

func TestTLSToASilentServerIsTriedOnce(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var accepted atomic.Int64
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			accepted.Add(1)
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	}()
	_, err = connect(t, "rediss://"+server.Addr().String()+"?dial_timeout=300ms").Do(t.Context(), "PING")
	if err == nil || !strings.Contains(err.Error(), "write redis://") || accepted.Load() > 1 {
		t.Errorf("got %v after %d attempts", err, accepted.Load())
	}
}
