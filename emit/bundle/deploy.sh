#!/usr/bin/env bash
# Deploys the kac bundle in this folder.
