#pragma once

#include "command/cli/command_line.hpp"

// Each subcommand is a file that declares its arguments, and a row of the table in main.cpp.
namespace kernkeep::inline v1::command {

void declare_run(Subcommand& command);
void declare_reduce(Subcommand& command);
void declare_precompile(Subcommand& command);
void declare_manifest(Subcommand& command);
void declare_explain(Subcommand& command);
void declare_cache_key(Subcommand& command);
void declare_ls(Subcommand& command);
void declare_stats(Subcommand& command);
void declare_verify(Subcommand& command);
void declare_prune(Subcommand& command);
void declare_doctor(Subcommand& command);
void declare_keygen(Subcommand& command);
void declare_push(Subcommand& command);
void declare_pull(Subcommand& command);
void declare_sign(Subcommand& command);

}  // namespace kernkeep::inline v1::command
