package codec

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/beamtally/beamtally/internal/ahead"
)

// A unit is a stretch of a file that can be decoded without the others.
type unit struct {
	open func() (io.ReadCloser, error)
	// isRest is set for all that is left of the file, which is decoded as it is read.
	isRest bool
	// isBeyond is set past the end of a [Section].
	isBeyond bool
	// join, if set, returns this unit and the next as one, in case they were cut apart by mistake.
	join func(next unit) unit
	// packed is for join.
	packed bitString
	// wrongUnlessJoined stands in place of a unit for a checksum that does not match.
	wrongUnlessJoined bool
}

// eagerSize is how much of a unit is decoded ahead. What a unit has beyond that waits for its turn.
const eagerSize = 4 << 20

// helpers counts the units that the readers of a process hold ahead, which each take memory.
var helpers atomic.Int64

func maxHelpers() int64 {
	const unitMemory = 16 << 20
	return ahead.Most(unitMemory)
}

// A parallelReader decodes the units of a file side by side, and gives their bytes in order.
type parallelReader struct {
	// cut returns the next unit, or io.EOF.
	cut    func() (unit, error)
	cutErr error
	queue  []queued
	// current is nil between units.
	current *decoded
	joined  bool
	// seeking is set until a unit has been decoded, if the first may be bits that only look like one. If it is a
	// damaged one, the section before fails, which reads into it.
	seeking bool
	// ownSize counts the bytes that were read before wentBeyond was set.
	ownSize    int64
	wentBeyond bool
}

type queued struct {
	unit
	// ahead is nil unless a helper has it.
	ahead *ahead.Future[*decoded]
}

// decoded is the start of a unit's bytes, and the decoder of any others.
type decoded struct {
	start *bytes.Buffer
	rest  io.ReadCloser
}

var errChecksum = errors.New("its checksum does not match")

var starts = sync.Pool{New: func() any { return &bytes.Buffer{} }}

func (u unit) decode() (*decoded, error) {
	if u.wrongUnlessJoined {
		return nil, errChecksum
	}
	decoder, err := u.open()
	if err != nil {
		return nil, err
	}
	d := &decoded{starts.Get().(*bytes.Buffer), decoder}
	d.start.Reset()
	if u.isRest {
		return d, nil
	}
	if _, err = io.CopyN(d.start, decoder, eagerSize); err == nil {
		return d, nil
	}
	_, d.rest = decoder.Close(), io.NopCloser(bytes.NewReader(nil))
	if errors.Is(err, io.EOF) {
		return d, nil
	}
	return nil, err
}

func (d *decoded) close() {
	if d != nil {
		_ = d.rest.Close() // its errors have come with Read
		starts.Put(d.start)
	}
}

func newParallelReader(cut func() (unit, error)) *parallelReader { return &parallelReader{cut: cut} }

func (p *parallelReader) Read(into []byte) (n int, err error) {
	for n == 0 && err == nil && len(into) > 0 {
		if p.current == nil {
			p.current, err = p.next()
		} else if p.current.start.Len() > 0 {
			n, err = p.current.start.Read(into)
		} else if n, err = p.current.rest.Read(into); errors.Is(err, io.EOF) {
			p.current.close()
			p.current, err = nil, nil
		}
	}
	if !p.wentBeyond {
		p.ownSize += int64(n)
	}
	return n, err
}

func (p *parallelReader) next() (*decoded, error) {
	p.fill()
	if len(p.queue) == 0 {
		return nil, p.cutErr
	}
	first, d, err := p.take()
	p.wentBeyond = p.wentBeyond || first.isBeyond
	if first.wrongUnlessJoined && p.joined {
		p.joined = false
		return p.next()
	}
	if err != nil && first.join != nil {
		if joined := p.joinWithNext(first); joined != nil {
			d, err = joined, nil
		}
	}
	if p.seeking = p.seeking && err != nil; p.seeking {
		return p.next()
	}
	return d, err
}

// joinWithNext takes the next unit only if the two decode as one.
func (p *parallelReader) joinWithNext(first unit) *decoded {
	if p.fill(); len(p.queue) == 0 {
		return nil
	}
	joined, err := first.join(p.queue[0].unit).decode()
	if err != nil {
		return nil
	}
	_, unwanted, _ := p.take()
	unwanted.close()
	p.joined = true
	return joined
}

// fill queues one unit, and more while there are helpers for them.
func (p *parallelReader) fill() {
	for most := maxHelpers(); p.cutErr == nil && (len(p.queue) == 0 || helpers.Load() < most && !p.queue[len(p.queue)-1].isBeyond); {
		var q queued
		if q.unit, p.cutErr = p.cut(); p.cutErr != nil {
			return
		}
		if q.isRest {
			p.cutErr = io.EOF
		} else if helpers.Load() < most {
			helpers.Add(1)
			q.ahead = ahead.Start(q.decode)
		}
		p.queue = append(p.queue, q)
	}
}

func (p *parallelReader) take() (unit, *decoded, error) {
	q := p.queue[0]
	p.queue[0], p.queue = queued{}, p.queue[1:]
	decode := q.decode
	if q.ahead != nil {
		defer helpers.Add(-1)
		decode = q.ahead.Wait
	}
	d, err := decode()
	return q.unit, d, err
}

func (p *parallelReader) Close() error {
	p.current.close()
	for _, q := range p.queue {
		if q.ahead != nil {
			d, _ := q.ahead.Wait()
			d.close()
			helpers.Add(-1)
		}
	}
	p.current, p.queue, p.cutErr = nil, nil, io.ErrClosedPipe
	return nil
}

// closing is a reader with something to do when it is closed.
type closing struct {
	io.Reader
	close func()
}

func (c closing) Close() error {
	c.close()
	return nil
}
