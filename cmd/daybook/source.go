package main

import (
	"errors"

	"go.uber.org/zap"

	"daybook/internal/config"
	"daybook/internal/source"
)

func sourceOptions(s *config.Source, log *zap.Logger) (source.Options, error) {
	password, passwordErr := s.Password.Read()
	secured, tlsErr := s.TLS.Config()
	return source.Options{Address: s.Address, User: s.User, Password: password, TLS: secured, Log: log}, errors.Join(passwordErr, tlsErr)
}
