package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/colinmarc/hdfs/v2"
)

const (
	defaultNameNodePort = "8020"
	// defaultTimeout is how long a server may stay silent, unless the
	// configuration says otherwise.
	defaultTimeout = 20 * time.Second
	// failoverTimeouts is how many such periods a NameNode call is retried for.
	failoverTimeouts = 3
)

// clusters holds one cluster for each authority and configuration, because each
// client keeps a connection and renews its leases every second.
var clusters sync.Map

// cluster is one HDFS name space.
type cluster struct {
	config    Config
	nameNodes []string

	mu       sync.Mutex
	client   *hdfs.Client
	defaults hdfs.ServerDefaults
}

func openHDFS(config Config, authority string) (FileSystem, error) {
	key := fmt.Sprint(authority, config)
	shared, _ := clusters.LoadOrStore(key, &cluster{config: config, nameNodes: config.nameNodes(authority)})
	return shared.(*cluster), nil
}

// nameservice returns the NameNodes of name, or nothing if it is a plain host.
func (c Config) nameservice(name string) (addresses []string) {
	for id := range strings.SplitSeq(c.Hadoop["dfs.ha.namenodes."+name], ",") {
		key := strings.TrimSuffix("dfs.namenode.rpc-address."+name+"."+strings.TrimSpace(id), ".")
		if address := c.Hadoop[key]; address != "" {
			addresses = append(addresses, withPort(address))
		}
	}
	return addresses
}

func (c Config) nameNodes(authority string) []string {
	if addresses := c.nameservice(authority); addresses != nil {
		return addresses
	}
	return []string{withPort(authority)}
}

// withDefaultPort gives each cluster one spelling.
func (c Config) withDefaultPort(authority string) string {
	if c.nameservice(authority) != nil {
		return authority
	}
	return withPort(authority)
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + defaultNameNodePort
	}
	return address
}

func (c Config) timeout(property string) time.Duration {
	if ms, err := strconv.Atoi(c.Hadoop[property]); err == nil && ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return defaultTimeout
}

func (c *cluster) rpcTimeout() time.Duration { return c.config.timeout("ipc.client.rpc-timeout.ms") }

func (c *cluster) connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.client != nil
}

func (c *cluster) connect() (*hdfs.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil {
		return c.client, nil
	}
	options := hdfs.ClientOptionsFromConf(c.config.Hadoop)
	options.Addresses, options.User = c.nameNodes, c.config.user()
	options.NamenodeDialFunc = (&net.Dialer{Timeout: c.rpcTimeout()}).DialContext
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = c.rpcTimeout(), c.rpcTimeout()
	options.DatanodeDialFunc = c.dialDataNode
	if c.config.usesKerberos() {
		var err error
		if options.KerberosClient, err = kerberosClient(); err != nil {
			return nil, backoff.Permanent(err)
		}
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, err
	}
	// The client's first use of the defaults is a data race once it is shared.
	if c.defaults, err = client.ServerDefaults(); err != nil {
		_ = client.Close()
		return nil, err
	}
	c.client = client
	return client, nil
}

// dialDataNode makes a connection that fails when it falls silent, which sends the
// client to another replica. The client's own deadlines do not.
func (c *cluster) dialDataNode(ctx context.Context, network, address string) (net.Conn, error) {
	idle := c.config.timeout("dfs.client.socket-timeout")
	conn, err := (&net.Dialer{Timeout: idle}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return idleConn{conn, idle}, nil
}

type idleConn struct {
	net.Conn
	idle time.Duration
}

func (c idleConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.idle)) // on a closed connection, Read fails too
	return c.Conn.Read(p)
}

func (c idleConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.idle))
	return c.Conn.Write(p)
}

// call runs a NameNode request, and repeats it through a failover or restart.
// repeated tells the request that an earlier try may have taken effect.
func (c *cluster) call(ctx context.Context, op string, path Path, request func(client *hdfs.Client, repeated bool) error) error {
	repeated := false
	err := retry(ctx, failoverTimeouts*c.rpcTimeout(), func() error {
		client, err := c.connect()
		if err == nil {
			err = request(client, repeated)
			repeated = true
		}
		// A lone NameNode that has never answered is most likely a typing mistake.
		if err != nil && (isAnswer(err) || !c.connected() && !c.mayFailOver(err)) {
			return backoff.Permanent(err)
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return pathError(op, path, err)
	}
	return pathError(op, path, c.explain(err))
}

func (c *cluster) mayFailOver(err error) bool { return len(c.nameNodes) > 1 && !wantsKerberos(err) }

func retry(ctx context.Context, patience time.Duration, try func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 5*time.Millisecond, time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if ctx.Err() != nil {
			return struct{}{}, ctx.Err()
		}
		return struct{}{}, try()
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return err
}

// isAnswer reports whether err is the NameNode's considered reply.
func isAnswer(err error) bool {
	if remote, ok := errors.AsType[remoteError](err); ok {
		return !strings.HasSuffix(remote.Exception(), ".RetriableException")
	}
	for _, answer := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, syscall.ENOTEMPTY, syscall.ENOTDIR} {
		if errors.Is(err, answer) {
			return true
		}
	}
	return false
}

type remoteError interface {
	error
	hdfs.Error
}

// wantsKerberos recognises what a secure NameNode's refusal looks like.
func wantsKerberos(err error) bool {
	return strings.Contains(err.Error(), "unexpected sequence number")
}

func (c *cluster) explain(err error) error {
	if remote, ok := errors.AsType[remoteError](err); ok {
		reason, _, _ := strings.Cut(remote.Message(), "\n") // a Java stack trace follows
		if strings.HasSuffix(remote.Exception(), ".ParentNotDirectoryException") {
			return fs.ErrNotExist
		}
		return errors.New(cmp.Or(reason, remote.Exception()))
	}
	switch {
	case errors.Is(err, fs.ErrPermission) && !c.config.usesKerberos():
		return fmt.Errorf("%w for the HDFS user %s, which HADOOP_USER_NAME sets", fs.ErrPermission, c.config.user())
	case errors.Is(err, fs.ErrInvalid):
		return errors.New("HDFS does not allow this name")
	case isAnswer(err):
		return err
	case wantsKerberos(err):
		return fmt.Errorf("NameNode %s seems to require Kerberos; point HADOOP_CONF_DIR to the cluster's configuration and run kinit", c.nameNodes[0])
	}
	return fmt.Errorf("cannot use NameNode %s: %s", strings.Join(c.nameNodes, " or "), err.Error())
}
