"""Scores a config on several corpora, beside Dense and a frozen encoder."""
