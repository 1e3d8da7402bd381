// Stands for an optional addon, which may not have been compiled and which its library does without.
throw new Error('this addon is not bundled');
