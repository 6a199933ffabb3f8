package bench

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"

	"tidings/configs"
)

// services are the MySQL, Kafka and Redis that both sides use.
type services struct {
	mysql    *mysql.Config
	brokers  []string
	redisURL string
	// addrs holds each one's host and port, by name.
	addrs map[string]string
}

// exportedServices refuses any that is not on loopback: a benchmark must not load a live system.
func exportedServices() (services, error) {
	dsn, brokers, redisURL := os.Getenv("TIDINGS_MYSQL_DSN"), os.Getenv("TIDINGS_KAFKA_BROKERS"), os.Getenv("TIDINGS_REDIS_URL")
	if dsn == "" || brokers == "" || redisURL == "" {
		return services{}, errors.New(`TIDINGS_MYSQL_DSN, TIDINGS_KAFKA_BROKERS and TIDINGS_REDIS_URL must be set: run scripts/services up, then eval "$(scripts/services env)"`)
	}
	// The parsers' own messages can quote a password.
	database, err := mysql.ParseDSN(dsn)
	if err != nil {
		return services{}, errors.New("TIDINGS_MYSQL_DSN is not of the form user:password@tcp(host:3306)/database")
	}
	cache, err := redis.ParseURL(redisURL)
	if err != nil {
		return services{}, errors.New("TIDINGS_REDIS_URL is not of the form redis://host:6379")
	}
	s := services{mysql: database, brokers: strings.Split(strings.ReplaceAll(brokers, " ", ""), ","), redisURL: redisURL}
	s.addrs = map[string]string{"mysql": database.Addr, "kafka": s.brokers[0], "redis": cache.Addr}
	for _, addr := range append([]string{database.Addr, cache.Addr}, s.brokers...) {
		if host, _, _ := net.SplitHostPort(addr); !configs.IsLoopback(host) {
			return services{}, fmt.Errorf("%q is not a loopback host and port: the benchmark loads only this machine's services", addr)
		}
	}
	return s, nil
}
