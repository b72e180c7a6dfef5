package pdfium

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unicode/utf16"

	gopdfium "github.com/klippa-app/go-pdfium"
)

const (
	scratchBytes   = 64      // enough for any fixed-size result
	maxStringBytes = 1 << 20 // of a title, a URL or a field's value
)

var errBadAddress = errors.New("PDFium gave an address outside its memory")

type (
	function interface {
		CallWithStack(ctx context.Context, stack []uint64) error
	}
	memory interface {
		Read(offset, length uint32) ([]byte, bool)
	}
)

// A handle is an address in the sandbox. 0 is none.
type handle = uint64

// A sandbox is one instance of PDFium, called by the names of its C functions.
//
// go-pdfium's typed calls keep a record of every object that they return until the file is closed,
// and a manual has millions. So it only starts the instance here.
//
// A sandbox keeps its first error, as a bufio.Writer does. After that, every call returns 0.
type sandbox struct {
	instance  gopdfium.Pdfium
	module    reflect.Value
	memory    memory
	functions map[string]function
	stack     [12]uint64
	scratch   handle

	ctx context.Context // stops a call that is running
	err error
}

func newSandbox(ctx context.Context) (*sandbox, error) {
	instances, err := pool()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	instance, err := instances.GetInstanceWithContext(ctx)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err() // the pool calls a context's end a timeout
	}
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	// The module is public, but its type is in an internal package, so only reflection can name it.
	module := reflect.ValueOf(instance.GetImplementation()).Elem().FieldByName("Module")
	s := &sandbox{instance: instance, module: module, functions: map[string]function{}, ctx: ctx}
	s.memory, _ = reflect.TypeAssert[memory](module.MethodByName("Memory").Call(nil)[0])
	s.scratch = s.allocate(scratchBytes)
	return s, nil
}

// close frees the sandbox by killing it. Closing it would run more of a reader that may have crashed.
func (s *sandbox) close() { _ = s.instance.Kill() }

func (s *sandbox) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// callRaw runs a function, and returns all 64 bits of its result.
func (s *sandbox) callRaw(name string, args ...uint64) uint64 {
	if s.err != nil {
		return 0
	}
	f := s.functions[name]
	if f == nil {
		found := s.module.MethodByName("ExportedFunction").Call([]reflect.Value{reflect.ValueOf(name)})
		f, _ = reflect.TypeAssert[function](found[0])
		if f == nil {
			s.fail(fmt.Errorf("PDFium has no function %s", name))
			return 0
		}
		s.functions[name] = f
	}
	copy(s.stack[:], args)
	if err := f.CallWithStack(s.ctx, s.stack[:]); err != nil {
		s.fail(err)
		return 0
	}
	return s.stack[0]
}

// call runs a function that returns a handle, or nothing.
func (s *sandbox) call(name string, args ...uint64) handle {
	return uint64(uint32(s.callRaw(name, args...)))
}

func (s *sandbox) callInt(name string, args ...uint64) int {
	return int(int32(s.callRaw(name, args...)))
}

func (s *sandbox) callBool(name string, args ...uint64) bool { return s.callInt(name, args...) > 0 }

// count runs a function that counts things, and takes its failure for none.
func (s *sandbox) count(name string, args ...uint64) uint64 {
	return uint64(max(s.callInt(name, args...), 0))
}

// callBytes runs a function whose last two arguments are a buffer and its size, and which returns the size that it needs.
func (s *sandbox) callBytes(name string, args ...uint64) []byte {
	size := s.call(name, append(args, 0, 0)...)
	if size == 0 {
		return nil
	}
	if size > maxStringBytes {
		s.fail(ErrTooLarge)
		return nil
	}
	buffer := s.allocate(size)
	s.call(name, append(args, buffer, size)...)
	data := append([]byte(nil), s.view(buffer, size)...)
	s.call("free", buffer)
	return data
}

// callASCII is callBytes for a name or a URL.
func (s *sandbox) callASCII(name string, args ...uint64) string {
	return strings.ToValidUTF8(strings.TrimRight(string(s.callBytes(name, args...)), "\x00"), "")
}

// callText is callBytes for text in UTF-16.
func (s *sandbox) callText(name string, args ...uint64) string {
	data := s.callBytes(name, args...)
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return strings.TrimRight(string(utf16.Decode(units)), "\x00")
}

func (s *sandbox) allocate(size uint64) handle {
	address := s.call("malloc", max(size, 1))
	if address == 0 {
		s.fail(ErrTooLarge)
	}
	return address
}

// view returns a part of the sandbox's memory, which is good until the next call. After an error it is empty.
func (s *sandbox) view(address handle, size uint64) []byte {
	if s.err != nil {
		return nil
	}
	data, ok := s.memory.Read(uint32(address), uint32(size))
	if !ok {
		s.fail(errBadAddress)
	}
	return data
}

// name puts a short C string in the scratch space, and returns its address.
func (s *sandbox) name(text string) handle {
	copy(s.view(s.scratch, scratchBytes), text+"\x00")
	return s.scratch
}

// slot returns the address of one of the 4-byte slots in the scratch space, for a function to put a result in.
func (s *sandbox) slot(index int) handle { return s.scratch + 4*uint64(index) }

// integer returns the result in a slot.
func (s *sandbox) integer(index int) uint32 {
	data := s.view(s.slot(index), 4)
	if data == nil {
		return 0
	}
	return binary.LittleEndian.Uint32(data)
}

// float returns the C float in a slot.
func (s *sandbox) float(index int) float64 {
	return bounded(float64(math.Float32frombits(s.integer(index))))
}

// double returns the C double in a slot and the next.
func (s *sandbox) double(index int) float64 {
	return bounded(math.Float64frombits(uint64(s.integer(index+1))<<32 | uint64(s.integer(index))))
}

// bounded keeps infinities and NaN out of the geometry.
func bounded(x float64) float64 {
	const far = 1e6
	if math.IsNaN(x) {
		return 0
	}
	return min(max(x, -far), far)
}
