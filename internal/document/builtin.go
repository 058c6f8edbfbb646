package document

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"modus/internal/late"

	"github.com/ledongthuc/pdf"
)

// builtinPages waits for the library, which takes no context, only as long as ctx lasts.
func builtinPages(ctx context.Context, data []byte) ([]string, error) {
	var pages []string
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil { // how the library reports most faults
				err = damaged(cause)
			}
			done <- err
		}()
		pages, err = parsePages(ctx, data)
	}()
	select {
	case err := <-done:
		return pages, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// stoppable fails every read once its context has ended, which ends a parse that goes round in circles.
type stoppable struct {
	ctx  context.Context
	data *bytes.Reader
}

func (s stoppable) ReadAt(into []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.data.ReadAt(into, offset)
}

func parsePages(ctx context.Context, data []byte) ([]string, error) {
	late.PDF()
	reader, err := pdf.NewReader(stoppable{ctx, bytes.NewReader(data)}, int64(len(data)))
	switch {
	case errors.Is(err, pdf.ErrInvalidPassword), err != nil && strings.Contains(err.Error(), "encryption"):
		return nil, ErrEncrypted
	case err != nil:
		return nil, damaged(err)
	case reader.NumPage() > maxPages:
		return nil, errTooLong
	case reader.NumPage() < 1:
		return nil, damaged("it has no pages")
	}
	pages, size := make([]string, reader.NumPage()), 0
	for i := range pages {
		pages[i] = pageText(ctx, reader.Page(i+1))
		if size += len(pages[i]); size > maxTextBytes {
			return nil, errTooLong
		}
	}
	return pages, nil
}
