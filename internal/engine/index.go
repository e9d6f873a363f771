package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/storage"
)

// An Index is one run, without payloads, in which any key can be found quickly.
type Index struct {
	Run   Run
	Pages []Page
	// Counted is the sum of the counts.
	Counted int64
}

// A Page is some whole blocks of an index, which are read together.
type Page struct {
	FirstKey     []byte
	Offset, Size int64
}

// Index merges the runs into an index. A large one goes to scratch.
func (r Runs) Index(ctx context.Context) (index Index, err error) {
	if len(r.List) == 0 {
		return index, nil
	}
	scratch := scratchFiles{config: r.Config}
	defer scratch.close(ctx)
	runs, err := scratch.narrow(ctx, r.List)
	if err != nil {
		return index, err
	}
	fill := func(path storage.Path, w io.Writer) (err error) {
		var offset int64
		index.Pages = nil
		var totals Totals
		index.Run, totals, err = mergeWithTotals(ctx, r.Config, runs, func(blocks []byte) error {
			key, err := firstKey(blocks[blockHeader:])
			if err == nil {
				index.Pages = append(index.Pages, Page{slices.Clone(key), offset, int64(len(blocks))})
				offset += int64(len(blocks))
				_, err = w.Write(blocks)
			}
			return err
		})
		index.Run.File, index.Counted = path, totals.Counted
		return err
	}
	if r.Config.Scratch != "" && r.Size() > r.Config.inline()/4 {
		return index, writeScratch(ctx, r.Config, r.Size(), fill)
	}
	data := bytes.NewBuffer(allocate[byte](int(r.Size()))[:0])
	err = fill("", data)
	index.Run.Data = data.Bytes()
	return index, err
}

// A Seeker reads an index, for one goroutine. Key and Count are those of the current record, and Key
// is nil beyond the last.
type Seeker struct {
	Key   []byte
	Count int64

	ctx     context.Context
	storage storage.Config
	index   Index
	// page is the one that data holds, and unread the blocks after the cursor's.
	page         int
	data, unread []byte
	cursor       cursor
	err          error
}

// NewSeeker returns one that needs a first Seek.
func (index Index) NewSeeker(ctx context.Context, config storage.Config) *Seeker {
	return &Seeker{ctx: ctx, storage: config, index: index, page: -1}
}

// Seek moves to the first key that is not below the given one.
func (s *Seeker) Seek(key []byte) {
	pages := s.index.Pages
	after := sort.Search(len(pages), func(i int) bool { return bytes.Compare(pages[i].FirstKey, key) > 0 })
	s.cursor = cursor{}
	if !s.load(max(after-1, 0)) {
		return
	}
	for s.nextBlock() && len(s.unread) > blockHeader {
		if first, _ := firstKey(s.unread[blockHeader:]); bytes.Compare(first, key) > 0 { // Next finds any damage
			break
		}
	}
	for s.Next(); s.Key != nil && bytes.Compare(s.Key, key) < 0; {
		s.Next()
	}
}

// Next moves to the next record.
func (s *Seeker) Next() {
	c := &s.cursor
	if c.next == len(c.block) && (len(s.unread) == 0 && !s.load(s.page+1) || !s.nextBlock()) {
		return
	}
	if !c.read() || c.shared > len(s.Key) {
		s.stop(errDamagedRun)
		return
	}
	s.Key, s.Count = scan.AppendBytes(slices.Grow(s.Key[:c.shared], scan.Overcopy), c.rest()), c.count
}

// Err returns what has ended the records early.
func (s *Seeker) Err() error { return s.err }

func (s *Seeker) stop(err error) bool {
	s.Key, s.unread, s.cursor = nil, nil, cursor{}
	if s.err == nil {
		s.err = err
	}
	return false
}

func (s *Seeker) nextBlock() bool {
	if len(s.unread) < blockHeader || len(s.unread)-blockHeader < int(binary.LittleEndian.Uint32(s.unread)) {
		return s.stop(errDamagedRun)
	}
	end := blockHeader + binary.LittleEndian.Uint32(s.unread)
	s.cursor, s.unread = cursor{block: s.unread[blockHeader:end]}, s.unread[end:]
	return true
}

func (s *Seeker) load(page int) bool {
	if page >= len(s.index.Pages) || s.err != nil {
		return s.stop(nil)
	}
	if page != s.page {
		if err := s.read(s.index.Pages[page]); err != nil {
			return s.stop(err)
		}
	}
	s.page, s.unread = page, s.data
	return true
}

func (s *Seeker) read(page Page) error {
	run := s.index.Run
	if run.File == "" {
		s.data = run.Data[page.Offset:][:page.Size]
		return nil
	}
	files, err := s.storage.FileSystem(run.File)
	if err != nil {
		return err
	}
	stored, err := files.Open(s.ctx, storage.Info{Path: run.File}, page.Offset, page.Size)
	if err != nil {
		return err
	}
	defer stored.Close()
	s.data = slices.Grow(s.data[:0], int(page.Size))[:page.Size]
	_, err = io.ReadFull(stored, s.data)
	return err
}
