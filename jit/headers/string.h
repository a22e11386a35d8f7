#pragma once

#include <__kernkeep_config.h>
#include <stddef.h>

__KK_BEGIN
void* memchr(const void*, int, size_t) __KK_NOTHROW;
int memcmp(const void*, const void*, size_t) __KK_NOTHROW;
void* memcpy(void* __restrict, const void* __restrict, size_t) __KK_NOTHROW;
void* memmove(void*, const void*, size_t) __KK_NOTHROW;
void* memset(void*, int, size_t) __KK_NOTHROW;
char* strcat(char* __restrict, const char* __restrict) __KK_NOTHROW;
char* strchr(const char*, int) __KK_NOTHROW;
int strcmp(const char*, const char*) __KK_NOTHROW;
char* strcpy(char* __restrict, const char* __restrict) __KK_NOTHROW;
size_t strlen(const char*) __KK_NOTHROW;
int strncmp(const char*, const char*, size_t) __KK_NOTHROW;
char* strncpy(char* __restrict, const char* __restrict, size_t) __KK_NOTHROW;
char* strrchr(const char*, int) __KK_NOTHROW;
char* strstr(const char*, const char*) __KK_NOTHROW;
__KK_END
