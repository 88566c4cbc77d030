# What JNI finds by name.
-keepclasseswithmembernames class org.pytorch.executorch.** {
    native <methods>;
}
-keep class org.pytorch.executorch.internal.Native {
    private static java.lang.Throwable failure(int, byte[]);
}
