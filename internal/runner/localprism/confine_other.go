//go:build !linux

package localprism

import "errors"

func openPorts() (map[int]int, error) { return nil, errors.ErrUnsupported }

func confineNewPort(map[int]int) (int, error) { return 0, errors.ErrUnsupported }
