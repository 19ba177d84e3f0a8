package redisurl

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gomodule/redigo/redis"
)

// How long commands are retried after their first failure, unless the URL sets max_retries.
const (
	retryAtStart  = 100 * time.Millisecond // until the server has answered once, since the address may be wrong
	retryInOutage = 10 * time.Second
)

// A Command is a name and its arguments.
type Command []any

// A Client sends commands to one database. It is safe for concurrent use. It repeats
// them after a broken connection, so each must do no more if it is run twice.
type Client struct {
	pool     redis.Pool
	retries  *int
	answered atomic.Bool
	failed   atomic.Int64 // when a connection last did, in Unix nanoseconds
}

// Client returns a client, which connects when it is first used.
func (a Address) Client() *Client {
	c := &Client{retries: a.retries}
	c.pool = redis.Pool{
		DialContext: a.dial, MaxActive: a.connections, MaxIdle: a.connections, Wait: true, IdleTimeout: 30 * time.Minute,
		TestOnBorrow: func(_ redis.Conn, idleSince time.Time) error {
			if idleSince.UnixNano() <= c.failed.Load() {
				return errors.New("it may be broken, or lead to a server that is no longer the primary")
			}
			return nil
		},
	}
	return c
}

func (a Address) dial(ctx context.Context) (redis.Conn, error) {
	conn, err := redis.DialContext(ctx, "tcp", a.host,
		redis.DialConnectTimeout(a.dialTimeout), redis.DialReadTimeout(a.readTimeout), redis.DialWriteTimeout(a.writeTimeout),
		redis.DialUseTLS(a.tls), redis.DialTLSConfig(&tls.Config{InsecureSkipVerify: a.skipVerify}), redis.DialTLSHandshakeTimeout(a.dialTimeout))
	if err != nil && strings.Contains(err.Error(), "TLS handshake timeout") { // a plain server waits for the end of the line
		return nil, fmt.Errorf("%w; for a server without TLS, write redis://", err)
	} else if err != nil {
		return nil, err
	}
	if a.password != "" {
		// With a name, a server that needs no password takes any.
		if _, err = conn.Do("AUTH", cmp.Or(a.user, "default"), a.password); a.user == "" && IsReply(err, "ERR wrong number") {
			_, err = conn.Do("AUTH", a.password) // Redis 5 has no users
		}
	}
	if err == nil && a.db != 0 {
		_, err = conn.Do("SELECT", a.db)
	}
	if err == nil && a.clientName != "" {
		if _, err = conn.Do("CLIENT", "SETNAME", a.clientName); IsReply(err, "NOPERM") {
			err = nil // the name is only a label
		}
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// Close ends the connections.
func (c *Client) Close() error {
	c.answered.Store(false) // what fails from now on is no outage
	return c.pool.Close()
}

// Do returns a command's reply, for functions such as redis.Strings.
func (c *Client) Do(ctx context.Context, command ...any) (any, error) {
	replies, err := c.Pipeline(ctx, command)
	if err != nil {
		return nil, err
	}
	return replies[0], nil
}

// Pipeline sends commands together, and waits for their replies even if ctx ends. If the server refuses
// some, their replies are redis.Errors, and the first is also the error. After any other error there are no replies.
func (c *Client) Pipeline(ctx context.Context, commands ...Command) ([]any, error) {
	waits := backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.5, MaxInterval: time.Second}
	var firstFailure time.Time
	if !c.answered.Load() {
		firstFailure = time.Now() // so that a timeout is not waited for twice
	}
	for retries := 0; ctx.Err() == nil && len(commands) > 0; retries++ {
		replies, err := c.send(ctx, commands)
		if !isTemporary(err) {
			c.answered.Store(true)
			return replies, err
		}
		c.failed.Store(time.Now().UnixNano())
		if firstFailure = cmp.Or(firstFailure, time.Now()); !c.mayRetry(retries, time.Since(firstFailure)) {
			return replies, err
		}
		select {
		case <-time.After(waits.NextBackOff()):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (c *Client) mayRetry(retries int, failing time.Duration) bool {
	switch {
	case c.retries != nil:
		return retries < *c.retries
	case c.answered.Load():
		return failing < retryInOutage
	}
	return failing < retryAtStart
}

// isTemporary reports whether an error is a connection's, or comes from a server that is restarting, full or failing over.
func isTemporary(err error) bool {
	reply, refused := errors.AsType[redis.Error](err)
	if !refused {
		return err != nil
	}
	return IsReply(err, "LOADING", "READONLY", "MASTERDOWN", "TRYAGAIN", "NOREPLICAS", "ERR max number of clients") ||
		strings.Contains(string(reply), "-READONLY ") // in a script, before Redis 7
}

func (c *Client) send(ctx context.Context, commands []Command) ([]any, error) {
	conn, err := c.pool.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for _, command := range commands {
		if err := conn.Send(command[0].(string), command[1:]...); err != nil {
			return nil, err
		}
	}
	replies, err := redis.Values(conn.Do(""))
	for _, reply := range replies {
		if refusal, ok := reply.(redis.Error); ok {
			return replies, refusal
		}
	}
	return replies, err
}

// Scan returns a page of the keys that match a pattern, and the next cursor. The first and the last cursor are "0".
func (c *Client) Scan(ctx context.Context, cursor, pattern string) (keys []string, next string, err error) {
	reply, err := redis.Values(c.Do(ctx, "SCAN", cursor, "MATCH", pattern, "COUNT", 1000))
	if err == nil {
		_, err = redis.Scan(reply, &next, &keys)
	}
	return keys, next, err
}

// IsReply reports whether an error is the server's, and starts with one of some texts.
func IsReply(err error, starts ...string) bool {
	reply, ok := errors.AsType[redis.Error](err)
	return ok && slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(string(reply), start) })
}

// IsAuthError reports whether the server wants a password, or another.
func IsAuthError(err error) bool {
	return IsReply(err, "NOAUTH", "WRONGPASS", "ERR invalid password", "ERR Protocol error: unauthenticated")
}
