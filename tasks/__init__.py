"""Prefect tasks, and the plain steps they are made of. Only modules that import `tasks.base` import Prefect."""
