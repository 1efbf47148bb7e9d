package halubox;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Defines the program's classes anew for one test, so that their static fields start afresh. */
final class FreshClasses extends ClassLoader {
    private final Store store;

    /** The class files, each read once. */
    static final class Store {
        private final String folder;
        private final Map<String, byte[]> known = new HashMap<>();

        Store(String folder) {
            this.folder = folder;
        }

        synchronized byte[] read(String name) throws IOException {
            if (!known.containsKey(name)) {
                try (FileInputStream in = new FileInputStream(folder + "/" + name.replace('.', '/') + ".class")) {
                    known.put(name, in.readAllBytes());
                }
            }
            return known.get(name);
        }
    }

    FreshClasses(Store store) {
        super(getPlatformClassLoader());
        this.store = store;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(Launcher.class.getName())) { // For its exit.
            return Launcher.class;
        }
        try {
            byte[] code = store.read(name);
            return defineClass(name, code, 0, code.length);
        } catch (IOException ofLibrary) {
            Serial.giveUp();
            throw new ClassNotFoundException(name);
        }
    }
}
