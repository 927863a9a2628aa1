apiVersion: v2
name: sluice
description: An egress gateway that keeps partners' rate limits and sends payments once.
type: application
version: 0.1.0
appVersion: 0.1.0
