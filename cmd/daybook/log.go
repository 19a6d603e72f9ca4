package main

import (
	"io"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"daybook/internal/config"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func newLogger(settings config.Log) *zap.Logger { return loggerTo(os.Stderr, settings) }

// loggerTo writes lines for a person on a terminal, and JSON elsewhere, unless the config says which.
func loggerTo(to io.Writer, settings config.Log) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(encoding)
	if settings.Format == "console" || settings.Format != "json" && isTerminal(os.Stderr) {
		encoding.EncodeTime, encoding.EncodeLevel = zapcore.TimeEncoderOfLayout(time.TimeOnly), zapcore.CapitalLevelEncoder
		encoding.ConsoleSeparator = " "
		encoder = zapcore.NewConsoleEncoder(encoding)
	}
	return zap.New(plainErrors{zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(to)), settings.Level)})
}

// plainErrors logs an error as its message alone. Left to itself, zap adds the stack traces that go-mysql's carry.
type plainErrors struct{ zapcore.Core }

func (p plainErrors) With(fields []zap.Field) zapcore.Core {
	return plainErrors{p.Core.With(plain(fields))}
}

func (p plainErrors) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !p.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, p)
}

func (p plainErrors) Write(entry zapcore.Entry, fields []zap.Field) error {
	return p.Core.Write(entry, plain(fields))
}

func plain(fields []zap.Field) []zap.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if err, ok := field.Interface.(error); ok && field.Type == zapcore.ErrorType {
			fields[i] = zap.String(field.Key, err.Error())
		}
	}
	return fields
}
