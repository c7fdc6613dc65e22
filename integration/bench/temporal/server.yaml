# Temporal's server on loopback, with no archival or metrics. ${NAME} is filled in by peers.go.
log: {stdout: true, level: error}

persistence:
  defaultStore: default
  visibilityStore: visibility
  numHistoryShards: 1 # on two cores, 4 and 16 cost more CPU for each request
  datastores:
    default:
      sql: {pluginName: postgres12_pgx, databaseName: temporal, connectAddr: "${database}", connectProtocol: tcp, user: bench, password: "${password}", maxConns: 20, maxIdleConns: 20}
    visibility:
      sql: {pluginName: postgres12_pgx, databaseName: visibility, connectAddr: "${database}", connectProtocol: tcp, user: bench, password: "${password}", maxConns: 4, maxIdleConns: 4}

global:
  membership: {maxJoinDuration: 30s, broadcastAddress: 127.0.0.1}

services:
  frontend:
    rpc: {grpcPort: ${0}, membershipPort: ${1}, bindOnLocalHost: true}
  matching:
    rpc: {grpcPort: ${2}, membershipPort: ${3}, bindOnLocalHost: true}
  history:
    rpc: {grpcPort: ${4}, membershipPort: ${5}, bindOnLocalHost: true}

clusterMetadata:
  failoverVersionIncrement: 10
  masterClusterName: active
  currentClusterName: active
  clusterInformation:
    active: {enabled: true, initialFailoverVersion: 1, rpcAddress: "127.0.0.1:${0}"}

dynamicConfigClient: {filepath: "${tuning}", pollInterval: 1m}
